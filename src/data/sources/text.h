#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Opens a file that is read more than once, past its byte-order mark. Anything but a regular file
// in an encoding that extends ASCII is an InputError.
std::ifstream open_text(const std::filesystem::path& path);

// Reads a line that ends in LF, CRLF or CR, without its end. Keeps at most `max_bytes` of it.
bool read_line(std::istream& file, std::string& line, size_t max_bytes);

// At each LF.
std::vector<std::string_view> split_lines(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// A label in any of the spellings that docs/data.md lists.
std::optional<bool> parse_label(std::string_view text);

// Users' text for a message: quoted, escaped and short.
std::string excerpt(std::string_view text);

// Orders numbers by value, so that "2" comes before "10".
bool natural_less(std::string_view a, std::string_view b);

}  // namespace magnet
