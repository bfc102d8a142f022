#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace magnet {

// Curves for TensorBoard. Each job adds an event file to the folder, which begins by withdrawing
// what earlier jobs wrote after `last_step`.
class EventLog {
 public:
  EventLog(const std::filesystem::path& folder, int64_t last_step);

  void append(int64_t step, const std::map<std::string, double>& scalars);

 private:
  void write_event(int64_t step, const std::string& content);

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace magnet
