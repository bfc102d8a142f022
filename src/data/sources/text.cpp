#include "data/sources/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <ranges>
#include <tuple>

#include "base/error.h"

namespace magnet {

std::ifstream open_text(const std::filesystem::path& path) {
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw InputError("{} is a folder or a pipe: name a file", path.string());
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  std::string start(64, '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (start.find('\0') != std::string::npos) {
    throw InputError("{} is UTF-16, compressed or a spreadsheet: save it as UTF-8 text",
                     path.string());
  }
  file.clear();
  file.seekg(start.starts_with(kByteOrderMark) ? std::ssize(kByteOrderMark) : 0);
  return file;
}

bool read_line(std::istream& file, std::string& line, size_t max_bytes) {
  std::streambuf& bytes = *file.rdbuf();
  line.clear();
  if (bytes.sgetc() == EOF) return false;
  for (int byte = bytes.sbumpc(); byte != '\n' && byte != EOF; byte = bytes.sbumpc()) {
    if (byte == '\r') {
      if (bytes.sgetc() == '\n') bytes.sbumpc();
      break;
    }
    if (line.size() < max_bytes) line += static_cast<char>(byte);
  }
  return true;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  return lines;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(is_space(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_space(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<bool> parse_label(std::string_view text) {
  constexpr std::array<std::string_view, 7> kYes = {"1", "+1", "true", "t", "yes", "y", "clone"};
  constexpr std::array<std::string_view, 7> kNo = {"0", "-1", "false", "f", "no", "n", "non-clone"};
  // Spreadsheets and pandas write 1 as 1.0, or as 1,00.
  const size_t point = text.find_first_of(".,");
  if (point != std::string_view::npos &&
      text.find_first_not_of('0', point + 1) == std::string_view::npos) {
    text = text.substr(0, point);
  }
  const std::string label = lower_case(text);
  if (std::ranges::find(kYes, label) != kYes.end()) return true;
  if (std::ranges::find(kNo, label) != kNo.end()) return false;
  return std::nullopt;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kMaxBytes = 100;
  return fmt::format("{:?}{}", text.substr(0, kMaxBytes), text.size() > kMaxBytes ? "..." : "");
}

bool natural_less(std::string_view a, std::string_view b) {
  const auto take_digits = [](std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    const std::string_view value =
        digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::tuple(value.size(), value, digits.size());
  };
  while (!a.empty() && !b.empty()) {
    if (const auto x = take_digits(a), y = take_digits(b); x != y) return x < y;
    if (a.substr(0, 1) != b.substr(0, 1) || a.empty()) return a.substr(0, 1) < b.substr(0, 1);
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.size() < b.size();
}

}  // namespace magnet
