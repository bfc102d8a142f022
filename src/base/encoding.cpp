#include "base/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "base/error.h"

namespace magnet {
namespace {

Decoded run_iconv(std::string_view bytes, const std::string& encoding) {
  // To iconv, no name means the locale's encoding, and a slash starts options that drop text.
  const bool is_name = !encoding.empty() && encoding.find('/') == std::string::npos;
  iconv_t opened = is_name ? iconv_open("UTF-8", encoding.c_str()) : nullptr;
  if (!is_name || reinterpret_cast<intptr_t>(opened) == -1) {
    throw InputError("{:?} is not an encoding; `iconv --list` names them", encoding);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  Decoded decoded;
  std::array<char, 1 << 12> buffer{};
  char* next = const_cast<char*>(bytes.data());
  size_t left = bytes.size();
  // A last call without input gives up a character that was held back for a combining mark.
  for (bool flushed = false; !flushed;) {
    flushed = left == 0;
    char* out = buffer.data();
    size_t room = buffer.size();
    const bool failed =
        iconv(opened, flushed ? nullptr : &next, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    decoded.text.append(buffer.data(), out);
    if (!failed) continue;
    decoded.fault = fmt::format("line {} is not valid {}",
                                std::ranges::count(decoded.text, '\n') + 1, encoding);
    break;
  }
  return decoded;
}

}  // namespace

Decoded decode(std::string_view bytes, const std::string& encoding) {
  Decoded decoded = run_iconv(bytes, encoding);
  // Shift JIS shows these two bytes as a yen sign and an overline, but compilers read them as ever.
  for (const std::string_view plain : {"\\", "~"}) {
    const std::string shown = run_iconv(plain, encoding).text;
    if (shown.size() < 2) continue;
    std::string text;
    size_t start = 0;
    for (size_t at = 0; (at = decoded.text.find(shown, start)) != std::string::npos;) {
      text.append(decoded.text, start, at - start).append(plain);
      start = at + shown.size();
    }
    decoded.text = std::move(text.append(decoded.text, start));
  }
  return decoded;
}

bool is_utf8(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return (byte & 0x80) == 0; }) ||
         run_iconv(bytes, "UTF-8").fault.empty();
}

}  // namespace magnet
