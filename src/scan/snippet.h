#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "graphs/language.h"

namespace magnet::scan {

// Code to compare: a whole file, or a function.
struct Snippet {
  std::string name;  // for messages
  std::string code;  // on the lines that it has in its file
  Language language = kDefaultLanguage;
  std::filesystem::path file = {};  // that it came from, if any
};

// `place` is FILE, FILE:NAME for the function of that name, or FILE:LINE for the innermost around
// that line. A range such as FILE:12-30 counts as its first line.
Snippet read_snippet(const std::string& place, std::optional<Language> language);

}  // namespace magnet::scan
