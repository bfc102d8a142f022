#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "graphs/language.h"

namespace magnet {

// What the user says of source files.
struct SourceOptions {
  std::optional<Language> language = std::nullopt;  // whatever their endings and code suggest
  std::string encoding = {};                        // empty for UTF-8
};

struct SourceFileText {
  std::string code;
  Language language = kDefaultLanguage;
  std::string warning = {};  // if it should be UTF-8 and is not
};

// Throws InputError if the file cannot be read, or is not in the encoding that was named.
SourceFileText read_source_file(const std::filesystem::path& file, const SourceOptions& options);

// The warning for `count` files, of which `example` is one.
std::string not_utf8_warning(std::string_view example, size_t count = 1);

}  // namespace magnet
