#include "scan/snippet.h"

#include <fmt/ranges.h>

#include <charconv>
#include <ranges>

#include "base/error.h"
#include "base/printable.h"
#include "graphs/definitions.h"
#include "graphs/front_end.h"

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
  if (!name.ends_with(wanted) && !wanted.ends_with(name)) return false;  // spares the copies below
  return name == wanted || name.ends_with("::" + wanted) || wanted == scope + "." + name ||
         wanted == scope + "::" + name;
}

Definition choose_function(const Outline& outline, const std::string& file,
                           const std::string& wanted) {
  const FileDefinitions& all = outline.definitions;
  if (!has_graphs(all.status)) throw InputError("{}: {}", file, all.reason);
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
    throw InputError("{} has no function {} {:?}; it has {}", file,
                     line == 0 ? "called" : "at line", wanted, list_choices(all.found));
  }
  if (line == 0 && fitting.size() > 1) {
    throw InputError("{} has {}: choose one by FILE:LINE", file, list_choices(fitting));
  }
  return fitting.back();
}

}  // namespace

std::string file_of_place(const std::string& place) {
  // A path may hold colons, and so may a name in C++.
  std::error_code absent;
  size_t end = place.size();
  while (end != std::string::npos && !std::filesystem::exists(place.substr(0, end), absent)) {
    end = end == 0 ? std::string::npos : place.rfind(':', end - 1);
  }
  if (end == std::string::npos) end = place.find(':', place.rfind('/') + 1);
  return place.substr(0, end);
}

SnippetFile::SnippetFile(const std::string& file, const SourceOptions& options)
    : whole_{.name = file, .code = {}, .file = file} {
  std::error_code absent;
  const size_t most_bytes = GraphOptions().max_source_bytes;
  if (const auto bytes = file_size(whole_.file, absent); !absent && bytes > most_bytes) {
    throw InputError("{} is oversized: more than {} bytes", file, most_bytes);
  }
  SourceFileText source = read_source_file(whole_.file, options);
  whole_.code = std::move(source.code);
  whole_.language = source.language;
  whole_.warning = std::move(source.warning);
}

Snippet SnippetFile::at(const std::string& place) {
  if (place == whole_.name) return whole_;
  if (const FrontEnd& record = front_end(whole_.language); !record.has_source()) {
    throw InputError("{} is {}, which is compared whole", whole_.name, record.title);
  }
  if (!outline_) outline_ = outline_source(whole_.code, whole_.language);
  const Definition function =
      choose_function(*outline_, whole_.name, place.substr(whole_.name.size() + 1));
  return {place, std::string(function.start - 1, '\n') + function.code, whole_.language,
          whole_.file, whole_.warning};
}

Snippet read_snippet(const std::string& place, const SourceOptions& options) {
  return SnippetFile(file_of_place(place), options).at(place);
}

}  // namespace magnet::scan
