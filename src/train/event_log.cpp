#include "train/event_log.h"

#include <crc32c/crc32c.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <cerrno>
#include <chrono>
#include <system_error>

#include "base/files.h"
#include "base/printable.h"

namespace magnet {
namespace {

static_assert(std::endian::native == std::endian::little);

// The numbers of the few fields of TensorBoard's protocol buffers that are needed here.
enum class Field : uint8_t {
  event_wall_time = 1,
  event_step = 2,
  event_file_version = 3,
  event_summary = 5,
  event_session_log = 7,
  summary_value = 1,
  value_tag = 1,
  value_simple = 2,
  value_tensor = 8,
  value_metadata = 9,
  session_status = 1,
  tensor_type = 1,
  tensor_shape = 2,
  tensor_floats = 5,
  metadata_plugin = 1,
  plugin_name = 1,
  plugin_content = 2,
  hparams_session_start = 3,
  start_hparams = 1,
  entry_key = 1,
  entry_value = 2,
  any_number = 2,
  any_text = 3,
  any_flag = 4,
};
enum class Wire : uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };
constexpr uint64_t kSessionStart = 1;
constexpr uint64_t kFloatTensor = 1;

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

std::string nested(Field name, const std::string& content) {
  return field(name, Wire::delimited, content);
}

std::string event_record(int64_t step, const std::string& content) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const std::string event = field(Field::event_wall_time, Wire::fixed64, bytes_of(now.count())) +
                            field(Field::event_step, Wire::varint, varint(step)) + content;
  return with_checksum(bytes_of(uint64_t{event.size()})) + with_checksum(event);
}

std::string version_record(int64_t step) {
  return event_record(step, nested(Field::event_file_version, "brain.Event:2"));
}

// A google.protobuf.Value, whose text must be UTF-8.
std::string any_value(const nlohmann::json& value) {
  if (value.is_string()) return nested(Field::any_text, printable(value.get<std::string>()));
  if (value.is_boolean())
    return field(Field::any_flag, Wire::varint, varint(value == true ? 1 : 0));
  return field(Field::any_number, Wire::fixed64, bytes_of(value.get<double>()));
}

std::filesystem::path event_file(const std::filesystem::path& folder, int number) {
  return folder / fmt::format("events.out.tfevents.{:06}", number);
}

// TensorBoard reads files in the order of their names, and the clocks of two jobs may disagree.
std::filesystem::path next_file_in(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  for (int number = 1;; ++number) {
    auto path = event_file(folder, number);
    if (!exists(path)) return path;
  }
}

}  // namespace

EventLog::EventLog(const std::filesystem::path& folder, int64_t last_step)
    : path_(next_file_in(folder)), file_(path_, std::ios::binary) {
  const std::string start = field(Field::session_status, Wire::varint, varint(kSessionStart));
  write(version_record(last_step + 1) +
        event_record(last_step + 1, nested(Field::event_session_log, start)));
}

void EventLog::append(int64_t step, const std::map<std::string, double>& scalars) {
  std::string summary;
  for (const auto& [tag, value] : scalars) {
    summary += nested(Field::summary_value,
                      nested(Field::value_tag, tag) + field(Field::value_simple, Wire::fixed32,
                                                            bytes_of(static_cast<float>(value))));
  }
  write(event_record(step, nested(Field::event_summary, summary)));
}

void EventLog::write(const std::string& records) {
  if (!(file_ << records << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

void write_hyperparameters(const std::filesystem::path& folder, const nlohmann::json& values) {
  std::string entries;
  for (const auto& [key, value] : values.items()) {
    entries += nested(Field::start_hparams,
                      nested(Field::entry_key, key) + nested(Field::entry_value, any_value(value)));
  }
  const std::string plugin =
      nested(Field::plugin_name, "hparams") +
      nested(Field::plugin_content, nested(Field::hparams_session_start, entries));
  // The metadata holds everything, but TensorBoard skips a summary that has no value.
  const std::string zero = field(Field::tensor_type, Wire::varint, varint(kFloatTensor)) +
                           nested(Field::tensor_shape, "") +
                           nested(Field::tensor_floats, bytes_of(0.0F));
  const std::string value = nested(Field::value_tag, "_hparams_/session_start_info") +
                            nested(Field::value_metadata, nested(Field::metadata_plugin, plugin)) +
                            nested(Field::value_tensor, zero);
  std::filesystem::create_directories(folder);
  write_atomically(
      event_file(folder, 1),
      version_record(0) +
          event_record(0, nested(Field::event_summary, nested(Field::summary_value, value))));
}

}  // namespace magnet
