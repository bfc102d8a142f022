#include "data/sources/class_evidence.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <string>

#include "data/sources/text.h"

namespace magnet {
namespace {

constexpr double kLeastShareOfSolutions = 0.75;
constexpr std::array kBuildFiles = {"pom.xml",      "build.gradle",   "build.gradle.kts",
                                    "build.xml",    "CMakeLists.txt", "meson.build",
                                    "configure.ac", "setup.py",       "pyproject.toml"};
constexpr std::array kProjectFolders = {"src", "source", "include", "lib", "main", "test", "tests"};

bool is_decimal_digit(unsigned char letter) {
  return std::isdigit(letter) != 0;
}

std::string stem_without_digits(const FiledCode& code) {
  std::string stem = lower_case(code.file->stem().native());
  std::erase_if(stem, is_decimal_digit);
  return stem;
}

bool shows_a_project(const FiledCode& code) {
  return std::ranges::count(kProjectFolders, lower_case(code.folder)) > 0 ||
         code.file->filename() == "__init__.py";
}

// A project names its files for what they do. Solutions are numbered or lettered, as 17.c, b.py and
// smith_2.java are, or else have the one name that a judge asks for.
size_t count_named_as_solutions(const std::vector<FiledCode>& all) {
  std::set<std::string_view> folders_with_main;
  size_t solutions = 0, mains = 0;
  bool repeats_main = false;
  std::map<std::string, size_t> series;
  for (const FiledCode& code : all) {
    const std::string rest = stem_without_digits(code);
    if (rest.size() <= 1) {
      ++solutions;
    } else if (rest.size() < code.file->stem().native().size()) {
      ++series[rest];
    } else if (rest == "main" || rest == "solution") {
      ++mains;
      repeats_main |= !folders_with_main.insert(code.folder).second;
    }
  }
  for (const auto& [rest, count] : series) solutions += count > 1 ? count : 0;
  return solutions + (repeats_main ? mains : 0);
}

}  // namespace

bool are_plainly_classes(const std::filesystem::path& source, const std::vector<FiledCode>& code) {
  const auto is_present = [&](const char* name) { return std::filesystem::exists(source / name); };
  if (std::ranges::any_of(kBuildFiles, is_present) || std::ranges::any_of(code, shows_a_project)) {
    return false;
  }
  const auto is_numbered = [](const FiledCode& one) {
    return std::ranges::all_of(one.folder, is_decimal_digit);
  };
  if (std::ranges::all_of(code, is_numbered)) return true;
  return static_cast<double>(count_named_as_solutions(code)) >=
         kLeastShareOfSolutions * static_cast<double>(code.size());
}

}  // namespace magnet
