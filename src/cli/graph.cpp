#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/source_options.h"
#include "graphs/fragment.h"
#include "graphs/front_end.h"
#include "graphs/printing.h"

namespace magnet {
namespace {

struct GraphArguments {
  std::filesystem::path file;
  std::string view = "cfg";
  bool json = false;
  bool dot = false;
  SourceOptions source;
  std::optional<Variant> variant;
  GraphOptions options;
  CompilerOptions compiler;
};

View view_named(std::string_view name) {
  const auto found = std::ranges::find(kViewNames, name);
  if (found != kViewNames.end()) return static_cast<View>(found - kViewNames.begin());
  throw InputError("--view {} is not a view; choose one of {}", name, fmt::join(kViewNames, ", "));
}

ParsedFunctions parse_file(const GraphArguments& arguments, View view) {
  const auto [source, source_language, warning] =
      read_source_file(arguments.file, arguments.source);
  if (!warning.empty()) log_warning("{}", warning);
  GraphOptions options = arguments.options;
  options.language = source_language;
  const FrontEnd& language = front_end(options.language);
  if (!language.has_source() && view != View::semantic) {
    throw InputError("{} is {}, which has --view semantic alone", arguments.file.string(),
                     language.title);
  }
  if (!language.has_source() && options.hide_names) {
    throw InputError("--hide-names does not work on {}", language.title);
  }
  const std::string folder = absolute(arguments.file).parent_path();
  options.header_folder = folder;
  const Compiler compiler(arguments.compiler);
  options.compiler = &compiler;
  ParsedFunctions parsed =
      view == View::semantic ? parse_semantic_functions(
                                   source, options, arguments.variant.value_or(Variant::operations))
                             : parse_functions(source, options);
  if (parsed.status == ParseStatus::unparsable) {
    throw InputError("{} is not {} source: {}", arguments.file.string(), language.title,
                     parsed.reason);
  }
  return parsed;
}

std::vector<FunctionGraphs> read_functions(const GraphArguments& arguments, View view) {
  const std::string file = arguments.file.string();
  std::error_code unknown_size;
  const auto bytes = std::filesystem::file_size(arguments.file, unknown_size);
  if (!unknown_size && bytes > arguments.options.max_source_bytes) {
    throw InputError("{} is oversized: more than {} bytes; raise --max-bytes", file,
                     arguments.options.max_source_bytes);
  }
  ParsedFunctions parsed = parse_file(arguments, view);
  if (parsed.status == ParseStatus::uncompilable) {
    throw InputError("{} has no semantic graph: {}", file, parsed.reason);
  }
  if (parsed.status == ParseStatus::oversized) {
    throw InputError("{} is oversized: {}; split it up", file, parsed.reason);
  }
  if (parsed.status == ParseStatus::recovered) {
    log_warning("{}: {}; the graphs were recovered all the same", file, parsed.reason);
  }
  if (parsed.functions.empty()) log_warning("{} has no function with a body", file);
  size_t refused = 0;
  for (const FunctionGraphs& function : parsed.functions) {
    if (function.refusal.empty()) continue;
    ++refused;
    log_warning("{}:{}: {} is oversized and left out: {}", file, function.line, function.name,
                function.refusal);
  }
  if (refused > 0 && refused == parsed.functions.size()) {
    throw InputError("{}: every function is oversized; raise --max-nodes or --max-edges", file);
  }
  return std::move(parsed.functions);
}

void run_graph(const GraphArguments& arguments) {
  const View view = view_named(arguments.view);
  if (arguments.options.basic_blocks && view != View::cfg) {
    throw InputError("--basic-blocks applies to --view cfg alone");
  }
  if (arguments.variant && view != View::semantic) {
    throw InputError("--variant applies to --view semantic alone");
  }
  const auto print = arguments.json ? print_json : arguments.dot ? print_dot : print_text;
  print(std::cout, read_functions(arguments, view), view);
}

}  // namespace

void add_graph_command(CLI::App& app) {
  auto arguments = std::make_shared<GraphArguments>();
  GraphOptions& options = arguments->options;
  CLI::App* command =
      app.add_subcommand("graph", "Show the graphs of each function in a source file");
  command->add_option("file", arguments->file, "A whole file, or bare members")->required();
  command->add_option("--view", arguments->view, "ast, cfg, dfg or semantic")
      ->capture_default_str();
  add_choice<Variant>(*command, "--variant", arguments->variant, kVariantNames,
                      "Of the semantic view; by default operations");
  add_source_options(*command, arguments->source.language, arguments->source.encoding,
                     arguments->compiler);
  CLI::Option* json = command->add_flag("--json", arguments->json, "Print JSON");
  command->add_flag("--dot", arguments->dot, "Print Graphviz's DOT")->excludes(json);
  command->add_flag("--basic-blocks", options.basic_blocks, "Merge straight runs in the CFG");
  add_hide_names_option(*command, options.hide_names);
  const auto add_limit = [&](const char* name, size_t& limit, const char* description) {
    command->add_option(name, limit, description)
        ->check(CLI::Range(1, 1 << 30))
        ->capture_default_str();
  };
  add_limit("--max-bytes", options.max_source_bytes, "The largest file");
  add_limit("--max-nodes", options.max_ast_nodes, "The most syntax nodes in a function");
  add_limit("--max-edges", options.max_flow_edges, "The most edges in a function's other views");
  command->footer("Example: magnet graph Sort.java --view dfg --dot | dot -Tsvg > sort.svg");
  command->callback([arguments] { run_graph(*arguments); });
}

}  // namespace magnet
