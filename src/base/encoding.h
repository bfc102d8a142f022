#pragma once

#include <string>
#include <string_view>

namespace magnet {

struct Decoded {
  std::string text;   // as far as the bytes are valid
  std::string fault;  // with the line at which they are not; empty if all are
};

// Converts to UTF-8 from an encoding that iconv knows by this name, or throws InputError.
Decoded decode(std::string_view bytes, const std::string& encoding);

bool is_utf8(std::string_view bytes);

}  // namespace magnet
