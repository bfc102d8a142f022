#include "scan/snippet.h"

#include <fmt/ranges.h>

#include <charconv>
#include <ranges>

#include "base/error.h"
#include "base/printable.h"
#include "graphs/definitions.h"
#include "graphs/front_end.h"
#include "scan/outline.h"

namespace magnet::scan {
namespace {

constexpr size_t kChoicesNamed = 12;

std::string list_choices(const std::vector<Definition>& definitions) {
  std::vector<std::string> choices;
  for (const Definition& one : definitions | std::views::take(kChoicesNamed)) {
    choices.push_back(fmt::format("{} at line {}", printable(one.name), one.start));
  }
  if (definitions.size() > kChoicesNamed) choices.emplace_back("...");
  return choices.empty() ? "none" : fmt::to_string(fmt::join(choices, ", "));
}

bool is_called(const std::string& wanted, const std::string& name, const std::string& scope) {
  return name == wanted || name.ends_with("::" + wanted) || wanted == scope + "." + name ||
         wanted == scope + "::" + name;
}

Definition choose_function(const Snippet& whole, const std::string& wanted) {
  const Outline outline = outline_source(whole.code, whole.language);
  const FileDefinitions& all = outline.definitions;
  if (!has_graphs(all.status)) throw InputError("{}: {}", whole.file.string(), all.reason);
  uint32_t line = 0;
  std::from_chars(wanted.data(), wanted.data() + wanted.size(), line);
  std::vector<Definition> fitting;
  for (size_t i = 0; i < all.found.size(); ++i) {
    const Definition& one = all.found[i];
    const std::string& scope = outline.scope_names[outline.places[i].around.scope];
    if (line == 0 ? is_called(wanted, one.name, scope) : one.start <= line && line <= one.end) {
      fitting.push_back(one);
    }
  }
  if (fitting.empty()) {
    throw InputError("{} has no function {} {:?}; it has {}", whole.file.string(),
                     line == 0 ? "called" : "at line", wanted, list_choices(all.found));
  }
  if (line == 0 && fitting.size() > 1) {
    throw InputError("{} has {}: choose one by FILE:LINE", whole.file.string(),
                     list_choices(fitting));
  }
  return fitting.back();
}

}  // namespace

Snippet read_snippet(const std::string& place, const SourceOptions& options) {
  // A path may hold colons, and so may a name in C++.
  std::error_code absent;
  size_t end = place.size();
  while (end != std::string::npos && !std::filesystem::exists(place.substr(0, end), absent)) {
    end = end == 0 ? std::string::npos : place.rfind(':', end - 1);
  }
  if (end == std::string::npos) end = std::min(place.size(), place.find(':', place.rfind('/') + 1));
  Snippet snippet{.name = place, .code = {}, .file = place.substr(0, end)};
  const size_t most_bytes = GraphOptions().max_source_bytes;
  if (const auto bytes = file_size(snippet.file, absent); !absent && bytes > most_bytes) {
    throw InputError("{} is oversized: more than {} bytes", snippet.file.string(), most_bytes);
  }
  SourceFileText source = read_source_file(snippet.file, options);
  snippet.code = std::move(source.code);
  snippet.language = source.language;
  snippet.warning = std::move(source.warning);
  if (end >= place.size()) return snippet;
  if (const FrontEnd& record = front_end(snippet.language); !record.has_source()) {
    throw InputError("{} is {}, which is compared whole", snippet.file.string(), record.title);
  }
  const Definition function = choose_function(snippet, place.substr(end + 1));
  snippet.code = std::string(function.start - 1, '\n') + function.code;
  return snippet;
}

}  // namespace magnet::scan
