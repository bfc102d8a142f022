#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace magnet {

// `llvm` is LLVM's intermediate representation, as text or as bitcode.
enum class Language : uint8_t { java, c, cpp, llvm };
inline constexpr std::array<std::string_view, 4> kLanguageNames = {"java", "c", "cpp", "llvm"};
inline constexpr std::array<std::string_view, 4> kLanguageTitles = {"Java", "C", "C++", "LLVM IR"};

// By the file's ending, in any case.
std::optional<Language> language_of(const std::filesystem::path& file);

// C looks enough like Java to parse as it, into wrong graphs. This knows its usual idioms.
bool looks_like_c(std::string_view code);

// By the ending, or else by the code.
Language language_of(const std::filesystem::path& file, std::string_view code);

}  // namespace magnet
