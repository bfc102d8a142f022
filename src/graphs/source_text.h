#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Text that is ready for a parser.
struct SourceText {
  std::string text;
  std::vector<uint32_t> line_starts;  // where each of the file's own lines begins in `text`
};

// Whether `\u0041` stands for its character anywhere in the text, as it does in Java.
enum class UnicodeEscapes : uint8_t { kept, translated };

// Valid UTF-8 with plain line ends.
SourceText prepare_source(std::string_view bytes, UnicodeEscapes escapes = UnicodeEscapes::kept);

}  // namespace magnet
