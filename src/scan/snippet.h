#pragma once

#include <filesystem>
#include <string>

#include "graphs/source_file.h"

namespace magnet::scan {

// Code to compare: a whole file, or a function.
struct Snippet {
  std::string name;  // for messages
  std::string code;  // on the lines that it has in its file
  Language language = kDefaultLanguage;
  std::filesystem::path file = {};  // that it came from, if any
  std::string warning = {};
};

// `place` is FILE, FILE:NAME or FILE:CLASS.NAME for the function of that name, or FILE:LINE for the
// innermost around that line. A range such as FILE:12-30 counts as its first line.
Snippet read_snippet(const std::string& place, const SourceOptions& options);

}  // namespace magnet::scan
