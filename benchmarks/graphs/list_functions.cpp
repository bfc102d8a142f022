// Lists the functions of the files named on standard input, for c_functions.py. Each line of the
// output has the fields: kind, file, first line, last line, name or reason.

#include <fmt/format.h>

#include <exception>
#include <iostream>
#include <string>

#include "base/files.h"
#include "graphs/definitions.h"

int main() try {  // NOLINT(bugprone-exception-escape): only if stderr is gone
  using namespace magnet;
  for (std::string file; std::getline(std::cin, file);) {
    const std::string source = read_file(file);
    const FileDefinitions definitions = find_definitions(
        source,
        {.language = language_of(file).value_or(Language::cpp), .max_source_bytes = source.size()});
    if (definitions.status != ParseStatus::clean) {
      fmt::print("{}\t{}\t0\t0\t{}\n", has_graphs(definitions.status) ? "recovered" : "refused",
                 file, definitions.reason);
    }
    for (const Definition& one : definitions.found) {
      fmt::print("function\t{}\t{}\t{}\t{}\n", file, one.start, one.end, one.name);
    }
    for (const LostFunction& one : definitions.lost) {
      fmt::print("lost\t{}\t{}\t0\t{}\n", file, one.line, one.name);
    }
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
