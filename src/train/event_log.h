#pragma once

#include <nlohmann/json_fwd.hpp>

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
  void write(const std::string& records);

  std::filesystem::path path_;
  std::ofstream file_;
};

// For TensorBoard's HPARAMS page, which shows them beside the curves of the folders below `folder`.
// They replace those of an earlier job.
void write_hyperparameters(const std::filesystem::path& folder, const nlohmann::json& values);

}  // namespace magnet
