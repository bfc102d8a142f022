#include <sstream>

#include "base/log.h"
#include "binding/call.h"
#include "graphs/front_end.h"
#include "graphs/printing.h"
#include "graphs/semantic/compiler.h"

namespace magnet::binding {
namespace {

// What `magnet graph --json` prints.
std::string graphs_json(const std::string& code, Language language, View view) {
  const Compiler compiler{CompilerOptions()};
  const GraphOptions options{.language = language, .compiler = &compiler};
  const FrontEnd& reader = front_end(language);
  if (!reader.has_source() && view != View::semantic)
    throw InputError("{} has the semantic view alone", reader.title);
  const ParsedFunctions parsed = view == View::semantic
                                     ? parse_semantic_functions(code, options, Variant::operations)
                                     : parse_functions(code, options);
  if (!has_graphs(parsed.status))
    throw InputError("the source cannot be read as {}: {}", reader.title, parsed.reason);
  if (parsed.status == ParseStatus::recovered)
    log_warning("{}; the graphs were recovered all the same", parsed.reason);
  for (const FunctionGraphs& function : parsed.functions) {
    if (function.refusal.empty()) continue;
    throw InputError("{} on line {} is oversized: {}", function.name, function.line,
                     function.refusal);
  }
  std::ostringstream json;
  print_json(json, parsed.functions, view);
  return std::move(json).str();
}

}  // namespace

void bind_graphs(nb::module_& module) {
  module.def("graphs_json", [](const nb::bytes& source, const std::string& language,
                               const std::string& view) {
    const std::string code = from_bytes(source);
    const nb::gil_scoped_release released;
    return graphs_json(code, choice_named<Language>("language", language, kLanguageNames),
                       choice_named<View>("view", view, kViewNames));
  });
}

}  // namespace magnet::binding
