#include "dist/pulse_board.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "base/hash.h"
#include "base/process.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSuffixLength = 8;
// A living job posts every ten seconds or sooner.
constexpr auto kAgeOfAbandonedBoard = std::chrono::minutes(10);

class MemoryBoard final : public PulseBoard {
 public:
  MemoryBoard(const std::string& name, int rank)
      : memory_(::shm_open(name.c_str(), O_RDWR | (rank == 0 ? O_CREAT | O_EXCL : 0), 0600)),
        rank_(rank) {}
  ~MemoryBoard() override {
    if (memory_ >= 0) ::close(memory_);
  }

 private:
  static constexpr off_t kLineBytes = 128;  // a host's name has 64 at most

  bool write_line(const std::string& line) override {
    return ::pwrite(memory_, line.data(), line.size(), rank_ * kLineBytes) == std::ssize(line);
  }

  std::string read_line(int rank) const override {
    std::string line(kLineBytes, '\0');
    return ::pread(memory_, line.data(), line.size(), rank * kLineBytes) > 0 ? line : "";
  }

  int memory_;
  int rank_;
};

class FolderBoard final : public PulseBoard {
 public:
  FolderBoard(fs::path folder, int rank) : folder_(std::move(folder)), rank_(rank) {
    std::error_code ignored;
    if (rank == 0) fs::create_directory(folder_, ignored);
    const std::ofstream created(file_of(rank_));
  }
  ~FolderBoard() override {
    std::error_code ignored;
    fs::remove(file_of(rank_), ignored);
    fs::remove(folder_, ignored);  // succeeds for the last rank
  }

  fs::path folder() const override { return folder_; }

 private:
  fs::path file_of(int rank) const { return folder_ / std::to_string(rank); }

  bool write_line(const std::string& line) override {
    std::fstream file(file_of(rank_), std::ios::in | std::ios::out);
    file << line;
    file.close();
    return !file.fail();
  }

  std::string read_line(int rank) const override {
    std::string line;
    std::getline(std::ifstream(file_of(rank)), line);
    return line;
  }

  fs::path folder_;
  int rank_;
};

// The first rank makes it, and then the others join. Null unless all can post.
template <class Board>
std::unique_ptr<PulseBoard> join_board(const std::string& name, Communicator& ranks) {
  std::unique_ptr<PulseBoard> board;
  if (ranks.rank() == 0) board = std::make_unique<Board>(name, 0);
  ranks.barrier();
  if (!board) board = std::make_unique<Board>(name, ranks.rank());
  int64_t failures = board->post(0, false) ? 0 : 1;
  ranks.all_reduce(&failures, 1, Element::int64);
  if (failures > 0) board.reset();
  return board;
}

bool share_a_host(Communicator& ranks) {
  const auto hosts = all_gather(ranks, static_cast<int64_t>(hash_bytes(host_name())));
  return std::ranges::count(hosts, hosts.front()) == std::ssize(hosts);
}

// Of the boards' folders, whose files were all last written before `moment`. Others' folders and
// files do not have such names, and stay.
void remove_boards_older_than(fs::file_time_type moment, const fs::path& prefix,
                              const fs::path& kept) try {
  const std::string start = prefix.filename();
  for (const auto& board : fs::directory_iterator(fs::absolute(prefix).parent_path())) {
    const std::string name = board.path().filename();
    if (!name.starts_with(start) || name.size() != start.size() + kSuffixLength ||
        name.find_first_not_of("0123456789abcdef", start.size()) != std::string::npos ||
        name == kept.filename() || !board.is_directory() || board.last_write_time() >= moment) {
      continue;
    }
    const auto is_old_pulse = [&](const fs::directory_entry& file) {
      return file.path().filename().string().find_first_not_of("0123456789") == std::string::npos &&
             file.is_regular_file() && file.last_write_time() < moment;
    };
    std::error_code not_ours;
    if (std::ranges::all_of(fs::directory_iterator(board, not_ours), is_old_pulse)) {
      fs::remove_all(board, not_ours);
    }
  }
} catch (const fs::filesystem_error&) {  // NOLINT(bugprone-empty-catch): a later job tries again
}

}  // namespace

std::unique_ptr<PulseBoard> PulseBoard::open(const fs::path& prefix, Communicator& ranks) {
  if (ranks.rank() == 0) {
    remove_boards_older_than(fs::file_time_type::clock::now() - kAgeOfAbandonedBoard, prefix, {});
  }
  uint32_t number = std::random_device{}();
  ranks.broadcast(&number, sizeof number, 0);
  const std::string suffix = fmt::format("{:0{}x}", number, kSuffixLength);
  if (share_a_host(ranks)) {
    const std::string name = "/magnet-pulses-" + suffix;
    std::unique_ptr<PulseBoard> board = join_board<MemoryBoard>(name, ranks);
    if (ranks.rank() == 0) ::shm_unlink(name.c_str());
    // Ranks in containers may each have memory of their own.
    if (board) return board;
  }
  return join_board<FolderBoard>(prefix.string() + suffix, ranks);
}

bool PulseBoard::post(double idle_seconds, bool waiting) {
  // In place and of one length, so that a reader never finds it empty and a full disk takes it.
  return write_line(
      fmt::format("{:20} {:16.3f} {:d} {}\n", ++posted_, idle_seconds, waiting, host_name()));
}

std::optional<Pulse> PulseBoard::read(int rank) const {
  std::istringstream line(read_line(rank));
  Pulse pulse;
  if (line >> pulse.number >> pulse.idle_seconds >> pulse.waiting >> pulse.host) return pulse;
  return std::nullopt;
}

void remove_pulse_boards(const fs::path& prefix, const fs::path& kept) {
  remove_boards_older_than(fs::file_time_type::max(), prefix, kept);
}

}  // namespace magnet
