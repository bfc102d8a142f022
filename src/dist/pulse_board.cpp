#include "dist/pulse_board.h"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "base/process.h"

namespace magnet {

namespace fs = std::filesystem;

std::unique_ptr<PulseBoard> PulseBoard::open(const fs::path& prefix, Communicator& ranks) {
  uint32_t suffix = std::random_device{}();
  const auto folder = [&] { return fmt::format("{}{:08x}", prefix.string(), suffix); };
  std::error_code ignored;
  if (ranks.rank() == 0) fs::create_directory(folder(), ignored);
  ranks.broadcast(&suffix, sizeof suffix, 0);

  auto board = std::make_unique<PulseBoard>(folder(), ranks.rank());
  int64_t failures = board->post(0, false) ? 0 : 1;
  ranks.all_reduce(&failures, 1, Element::int64);
  if (failures > 0) board.reset();
  return board;
}

PulseBoard::PulseBoard(fs::path folder, int rank) : folder_(std::move(folder)), rank_(rank) {
  const std::ofstream created(file_of(rank_));
}

PulseBoard::~PulseBoard() {
  std::error_code ignored;
  fs::remove(file_of(rank_), ignored);
  fs::remove(folder_, ignored);  // succeeds for the last rank
}

bool PulseBoard::post(double idle_seconds, bool waiting) {
  // In place and of one length, so that a reader never finds it empty and a full disk takes it.
  std::fstream file(file_of(rank_), std::ios::in | std::ios::out);
  file << fmt::format("{:20} {:16.3f} {:d} {}\n", ++posted_, idle_seconds, waiting, host_name());
  file.close();
  return !file.fail();
}

std::optional<Pulse> PulseBoard::read(int rank) const {
  std::ifstream file(file_of(rank));
  Pulse pulse;
  if (file >> pulse.number >> pulse.idle_seconds >> pulse.waiting >> pulse.host) return pulse;
  return std::nullopt;
}

}  // namespace magnet
