#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace magnet {

// `llvm` is LLVM's intermediate representation, as text or as bitcode. All else that is known of a
// language is in its FrontEnd.
enum class Language : uint8_t { java, c, cpp, llvm, python };
inline constexpr std::array<std::string_view, 5> kLanguageNames = {"java", "c", "cpp", "llvm",
                                                                   "python"};

// By the file's ending, in any case.
std::optional<Language> language_of(const std::filesystem::path& file);

// Whether the ending is that of the language's headers.
bool is_header_of(Language language, const std::filesystem::path& file);

// What a folder of other people's code is, such as a virtual environment; empty for any other.
std::string_view foreign_folder_kind(const std::filesystem::path& folder);

// The first language whose idioms the code has, or else the default one.
Language language_by_idioms(std::string_view code);
inline constexpr Language kDefaultLanguage = Language::java;

// The languages that have source text, for messages: "Java, C, C++ or Python".
std::string source_language_titles();

}  // namespace magnet
