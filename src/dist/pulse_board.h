#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "dist/communicator.h"

namespace magnet {

// A rank's latest word of itself.
struct Pulse {
  uint64_t number = 0;  // rises with each
  double idle_seconds = 0;
  bool waiting = false;
  std::string host;
};

// A shared folder with one small file a rank. Through it ranks see each other while MPI is stuck,
// without the thread support that makes some MPI libraries fall back to a slower transport.
class PulseBoard {
 public:
  // Makes the folder `prefix` + a random suffix. Null unless all ranks can write there. A
  // collective.
  static std::unique_ptr<PulseBoard> open(const std::filesystem::path& prefix, Communicator& ranks);

  PulseBoard(std::filesystem::path folder, int rank);
  PulseBoard(const PulseBoard&) = delete;
  PulseBoard& operator=(const PulseBoard&) = delete;
  ~PulseBoard();

  const std::filesystem::path& folder() const { return folder_; }

  // Returns whether it could.
  bool post(double idle_seconds, bool waiting);
  std::optional<Pulse> read(int rank) const;

 private:
  std::filesystem::path file_of(int rank) const { return folder_ / std::to_string(rank); }

  std::filesystem::path folder_;
  int rank_;
  uint64_t posted_ = 0;
};

}  // namespace magnet
