#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "graphs/source_file.h"
#include "scan/outline.h"

namespace magnet::scan {

// Code to compare: a whole file, or a function.
struct Snippet {
  std::string name;  // for messages
  std::string code;  // on the lines that it has in its file
  Language language = kDefaultLanguage;
  std::filesystem::path file = {};  // that it came from, if any
  std::string warning = {};
};

// A place is FILE, FILE:NAME or FILE:CLASS.NAME for the function of that name, or FILE:LINE for the
// innermost around that line. A range such as FILE:12-30 counts as its first line.
std::string file_of_place(const std::string& place);

// Reads and parses a file once, for any number of places in it.
class SnippetFile {
 public:
  SnippetFile(const std::string& file, const SourceOptions& options);

  Snippet at(const std::string& place);

 private:
  Snippet whole_;
  std::optional<Outline> outline_;  // once a function is asked for
};

Snippet read_snippet(const std::string& place, const SourceOptions& options);

}  // namespace magnet::scan
