#include "train/event_log.h"

#include <crc32c/crc32c.h>
#include <fmt/format.h>

#include <bit>
#include <cerrno>
#include <chrono>
#include <system_error>

namespace magnet {
namespace {

static_assert(std::endian::native == std::endian::little);

// The numbers of the few fields of TensorBoard's protocol buffers that scalars need.
enum class Field : uint8_t {
  event_wall_time = 1,
  event_step = 2,
  event_file_version = 3,
  event_summary = 5,
  event_session_log = 7,
  summary_value = 1,
  value_tag = 1,
  value_simple = 2,
  session_status = 1,
};
enum class Wire : uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };
constexpr uint64_t kSessionStart = 1;

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

std::string field(Field name, Wire wire, const std::string& content) {
  return varint(static_cast<int>(name) << 3 | static_cast<int>(wire)) +
         (wire == Wire::delimited ? varint(content.size()) : "") + content;
}

std::string with_checksum(const std::string& bytes) {
  constexpr uint32_t kMask = 0xa282ead8;
  return bytes + bytes_of(std::rotr(crc32c::Crc32c(bytes), 15) + kMask);
}

// TensorBoard reads files in the order of their names, and the clocks of two jobs may disagree.
std::filesystem::path next_file_in(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  for (int number = 1;; ++number) {
    auto path = folder / fmt::format("events.out.tfevents.{:06}", number);
    if (!exists(path)) return path;
  }
}

}  // namespace

EventLog::EventLog(const std::filesystem::path& folder, int64_t last_step)
    : path_(next_file_in(folder)), file_(path_, std::ios::binary) {
  write_event(last_step + 1, field(Field::event_file_version, Wire::delimited, "brain.Event:2"));
  write_event(last_step + 1,
              field(Field::event_session_log, Wire::delimited,
                    field(Field::session_status, Wire::varint, varint(kSessionStart))));
}

void EventLog::append(int64_t step, const std::map<std::string, double>& scalars) {
  std::string summary;
  for (const auto& [tag, value] : scalars) {
    summary +=
        field(Field::summary_value, Wire::delimited,
              field(Field::value_tag, Wire::delimited, tag) +
                  field(Field::value_simple, Wire::fixed32, bytes_of(static_cast<float>(value))));
  }
  write_event(step, field(Field::event_summary, Wire::delimited, summary));
}

void EventLog::write_event(int64_t step, const std::string& content) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const std::string event = field(Field::event_wall_time, Wire::fixed64, bytes_of(now.count())) +
                            field(Field::event_step, Wire::varint, varint(step)) + content;
  if (!(file_ << with_checksum(bytes_of(uint64_t{event.size()})) << with_checksum(event)
              << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

}  // namespace magnet
