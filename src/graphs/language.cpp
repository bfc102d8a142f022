#include "graphs/language.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <string>

namespace magnet {

std::optional<Language> language_of(const std::filesystem::path& file) {
  using enum Language;
  static const std::map<std::string, Language> by_ending = {
      {".java", java}, {".c", c},     {".cc", cpp},  {".cpp", cpp},  {".cxx", cpp}, {".c++", cpp},
      {".h", cpp},     {".hh", cpp},  {".hpp", cpp}, {".hxx", cpp},  {".h++", cpp}, {".inl", cpp},
      {".ipp", cpp},   {".tcc", cpp}, {".tpp", cpp}, {".cppm", cpp}, {".ll", llvm}, {".bc", llvm}};
  std::string ending = file.extension();
  for (char& letter : ending) letter = std::tolower(static_cast<unsigned char>(letter));
  const auto found = by_ending.find(ending);
  return found == by_ending.end() ? std::nullopt : std::optional(found->second);
}

bool looks_like_c(std::string_view code) {
  std::string dense(code);
  std::erase_if(dense, [](char c) { return c == ' ' || c == '\t'; });
  constexpr std::array kIdioms = {"#include", "scanf(\"", "printf(\"", "cout<<", "cin>>"};
  return std::ranges::any_of(kIdioms, [&](std::string_view idiom) {
    const size_t at = dense.find(idiom);
    // Java has System.out.printf.
    return at != std::string::npos && (at == 0 || dense[at - 1] != '.');
  });
}

Language language_of(const std::filesystem::path& file, std::string_view code) {
  if (const std::optional<Language> by_ending = language_of(file)) return *by_ending;
  return looks_like_c(code) ? Language::cpp : Language::java;
}

}  // namespace magnet
