#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/language.h"

namespace magnet {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Text that is ready for a parser.
struct SourceText {
  std::string text;
  std::vector<uint32_t> line_starts;  // where each of the file's own lines begins in `text`
};

// Valid UTF-8 with plain line ends and, for Java, no Unicode escapes.
SourceText prepare_source(std::string_view bytes, Language language);

}  // namespace magnet
