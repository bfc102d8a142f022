#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <filesystem>
#include <fstream>

namespace magnet {

// A file of JSON rows, each with a `step`, that holds every step once however often a run resumes.
class RowLog {
 public:
  // Drops the rows after `last_step`, which are about to be computed again, and a torn last line.
  RowLog(std::filesystem::path path, int64_t last_step);

  void append(const nlohmann::ordered_json& row);

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace magnet
