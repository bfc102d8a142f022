#include "base/lease.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/hash.h"
#include "base/lease_holders.h"
#include "base/log.h"
#include "base/periodic.h"
#include "base/process.h"
#include "base/stop.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

// A claim is one line: a pulse, then the holder's signature. Pulses are of one length, so that they
// are written in place, which a full disk allows too.
constexpr std::string_view kReleased = "released........";
constexpr double kMostSecondsBetweenPulses = 1;
constexpr double kSecondsToAwaitAPulse = 3 * kMostSecondsBetweenPulses;
constexpr double kLeastPulsesPerSilence = 10;
constexpr auto kPollPause = std::chrono::milliseconds(50);
// Ranks outlive a killed launcher for a moment, so a pulse proves life only after this long.
constexpr double kSecondsToDie = 3;

uint64_t random_number() {
  thread_local std::mt19937_64 numbers(std::random_device{}());
  return numbers();
}

std::string fresh_pulse() {
  return to_hex(random_number());
}

struct Holder {
  double silence_seconds = Lease::kSilenceSeconds;
  std::optional<ProcessId> process;  // unknown while the claim is being written

  explicit Holder(const std::string& claim) {
    std::istringstream words(claim);
    std::string pulse;
    std::string token;
    double silence = 0;
    if (ProcessId id; words >> pulse >> silence >> id >> token) {
      silence_seconds = silence;
      process = id;
    }
  }

  std::string describe() const {
    return process ? fmt::format("process {} on {}", process->pid, process->host) : "a process";
  }
};

fs::path claim_path(const fs::path& folder, uint64_t number) {
  return folder / std::to_string(number);
}

// Opening a file makes a network file system fetch it afresh, which asking for its time does not.
std::string read_claim(const fs::path& folder, uint64_t number) {
  std::string line;
  std::getline(std::ifstream(claim_path(folder, number)), line);
  return line;
}

std::vector<uint64_t> claim_numbers(const fs::path& folder) {
  std::vector<uint64_t> numbers;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == std::to_string(number)) numbers.push_back(number);
  }
  return numbers;
}

uint64_t highest_claim(const fs::path& folder) {
  const std::vector<uint64_t> numbers = claim_numbers(folder);
  return numbers.empty() ? 0 : std::ranges::max(numbers);
}

// False if the file exists.
bool create_exclusively(const fs::path& path, std::string_view text) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno == EEXIST) return false;
  if (file < 0) throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
  errno = ENOSPC;  // what a short write means
  const bool written = ::write(file, text.data(), text.size()) == std::ssize(text);
  if (::close(file) == 0 && written) return true;
  const int error = errno;
  ::unlink(path.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

Lease::Lease(fs::path folder, double silence_seconds)
    : folder_(std::move(folder)), silence_seconds_(silence_seconds) {}

Lease::~Lease() {
  heartbeat_ = {};
  // The file stays, because a number that came round again could be won twice.
  write_pulse(std::string(kReleased));
}

bool Lease::try_acquire() {
  if (held()) return true;
  heartbeat_ = {};
  number_ = 0;
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw InputError("cannot create the folder {}: {}", folder_.string(), error.message());
  return is_vacant() && claim(sighting_->number + 1);
}

void Lease::acquire() {
  sighting_.reset();
  const Stopwatch waited;
  for (bool announced = false; !try_acquire(); std::this_thread::sleep_for(kPollPause)) {
    stop_if_signalled();
    const Holder holder(sighting_->text);
    const double silence = sighting_->unchanged.seconds();
    if (sighting_->seen_beating && waited.seconds() - silence > kSecondsToDie) {
      throw InputError("{} is in use by {}, which is still running",
                       fs::absolute(folder_).parent_path().string(), holder.describe());
    }
    if (silence > kSecondsToDie && !std::exchange(announced, true)) {
      log_info("{} holds {} but is silent: taking over once that has lasted {} s",
               holder.describe(), folder_.string(), holder.silence_seconds);
    }
  }
}

bool Lease::held() const {
  // The pulse makes a successor that has been counting the silence start again.
  std::error_code ignored;
  return write_pulse(fresh_pulse()) && !fs::exists(claim_path(folder_, number_ + 1), ignored);
}

void Lease::confirm() const {
  if (held()) return;
  throw std::runtime_error(
      fmt::format("this process has lost its claim on {}: another took over, or it was removed",
                  fs::absolute(folder_).parent_path().string()));
}

bool Lease::is_vacant() {
  const uint64_t number = highest_claim(folder_);
  const std::string text = read_claim(folder_, number);
  if (!sighting_ || sighting_->number != number || sighting_->text != text) {
    const bool beating = sighting_ && sighting_->number == number && !text.empty();
    sighting_ = {number, text, {}, beating};
  }
  if (number == 0 || text.starts_with(kReleased)) return true;
  const Holder holder(text);
  return (holder.process && holder.process->is_dead()) ||
         sighting_->unchanged.seconds() > holder.silence_seconds;
}

bool Lease::claim(uint64_t number) {
  std::ostringstream signature;
  signature << ' ' << silence_seconds_ << ' ' << ProcessId::self() << ' ' << random_number();
  signature_ = signature.str();
  if (!create_exclusively(claim_path(folder_, number), fresh_pulse() + signature_ + "\n")) {
    return false;
  }
  // A process that was slow to act on what it saw may have won a number that is long past.
  const std::vector<uint64_t> numbers = claim_numbers(folder_);
  const uint64_t highest = numbers.empty() ? number : std::ranges::max(numbers);
  for (const uint64_t older : numbers) {
    if (older < highest) ::unlink(claim_path(folder_, older).c_str());
  }
  if (highest > number) return false;

  number_ = number;
  const double pause =
      std::min(kMostSecondsBetweenPulses, silence_seconds_ / kLeastPulsesPerSilence);
  heartbeat_ = run_periodically(pause, [this] { write_pulse(fresh_pulse()); });
  return true;
}

// False if the claim is gone or another's. A failed write only brings a takeover nearer.
bool Lease::write_pulse(const std::string& pulse) const {
  if (number_ == 0) return false;
  std::fstream file(claim_path(folder_, number_), std::ios::in | std::ios::out);
  if (std::string line; !std::getline(file, line) || !line.ends_with(signature_)) return false;
  file.seekp(0) << pulse;
  return true;
}

std::vector<std::optional<LeaseHolder>> find_holders(const std::vector<fs::path>& leases) {
  const auto claim_on = [&](size_t at) {
    return fs::is_directory(leases[at]) ? read_claim(leases[at], highest_claim(leases[at])) : "";
  };
  std::vector<std::optional<LeaseHolder>> holders(leases.size());
  std::map<size_t, std::string> silent;
  for (size_t at = 0; at < leases.size(); ++at) {
    const std::string claim = claim_on(at);
    const std::optional<ProcessId> process = Holder(claim).process;
    if (claim.starts_with(kReleased) || !process || process->is_dead()) continue;
    holders[at] = {*process};
    silent[at] = claim;
  }
  for (const Stopwatch waited; !silent.empty() && waited.seconds() < kSecondsToAwaitAPulse;) {
    std::this_thread::sleep_for(kPollPause);
    std::erase_if(silent, [&](const auto& seen) { return claim_on(seen.first) != seen.second; });
  }
  for (const auto& seen : silent) holders[seen.first]->is_silent = true;
  return holders;
}

}  // namespace magnet
