#include "train/row_log.h"

#include <nlohmann/json.hpp>

#include <cerrno>
#include <string>
#include <system_error>

#include "base/files.h"
#include "base/json_line.h"

namespace magnet {

RowLog::RowLog(std::filesystem::path path, int64_t last_step) : path_(std::move(path)) {
  write_atomically(path_, [&](std::ostream& kept) {
    std::ifstream earlier(path_);
    for (std::string line; std::getline(earlier, line);) {
      const auto row = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
      if (row.is_object() && row.value("step", int64_t{0}) <= last_step) kept << line << '\n';
    }
  });
  file_.open(path_, std::ios::app);
}

void RowLog::append(const nlohmann::ordered_json& row) {
  if (!(file_ << json_line(row) << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

}  // namespace magnet
