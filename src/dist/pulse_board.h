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

// Through it ranks see each other while MPI is stuck, without the thread support that makes some
// MPI libraries fall back to a slower transport.
class PulseBoard {
 public:
  // Ranks of one host share memory that has no name, so that no kill can leave anything behind.
  // Otherwise it is the folder `prefix` + a random suffix, with one small file a rank. Null unless
  // all ranks can write there. Folders of that prefix that killed jobs left long ago are removed.
  // A collective.
  static std::unique_ptr<PulseBoard> open(const std::filesystem::path& prefix, Communicator& ranks);

  PulseBoard() = default;
  PulseBoard(const PulseBoard&) = delete;
  PulseBoard& operator=(const PulseBoard&) = delete;
  virtual ~PulseBoard() = default;

  // Empty if it has none.
  virtual std::filesystem::path folder() const { return {}; }

  // Returns whether it could.
  bool post(double idle_seconds, bool waiting);
  std::optional<Pulse> read(int rank) const;

 private:
  virtual bool write_line(const std::string& line) = 0;
  virtual std::string read_line(int rank) const = 0;

  uint64_t posted_ = 0;
};

// Removes the folders of all boards with that prefix but `kept`, for a caller that knows that their
// jobs have ended.
void remove_pulse_boards(const std::filesystem::path& prefix, const std::filesystem::path& kept);

}  // namespace magnet
