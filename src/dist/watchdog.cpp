#include "dist/watchdog.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/periodic.h"
#include "dist/device_activity.h"

namespace magnet {
namespace {

// A stall is noticed up to three pauses late, which the rest of the timeout makes up for.
constexpr double kShareOfTimeout = 0.9;
constexpr double kLeastPausesPerTimeout = 40;
constexpr double kLongestPauseSeconds = 10;
constexpr size_t kMostRanksNamed = 8;

}  // namespace

Watchdog::Watchdog(Communicator& ranks, double timeout_seconds, FaultHandler on_stall)
    : ranks_(ranks),
      timeout_seconds_(timeout_seconds),
      limit_seconds_(kShareOfTimeout * timeout_seconds),
      pause_seconds_(std::min(kLongestPauseSeconds, timeout_seconds / kLeastPausesPerTimeout)),
      on_stall_(std::move(on_stall)),
      peers_(ranks.size()),
      deadline_thread_(run_periodically(pause_seconds_, [this] { check_deadline(); })) {}

std::filesystem::path Watchdog::watch_peers(const std::filesystem::path& board_prefix) {
  if (ranks_.size() > 1) board_ = PulseBoard::open(board_prefix, ranks_);
  if (!board_) return {};
  board_thread_ = run_periodically(pause_seconds_, [this] { exchange_pulses(); });
  return board_->folder();
}

// A job that was suspended as a whole has not stalled, so time that this thread missed is left out.
double Watchdog::time_passed(Stopwatch& since) const {
  return std::min(std::exchange(since, {}).seconds(), 2 * pause_seconds_);
}

void Watchdog::check_deadline() {
  const Activity now = read_activity();
  const double passed = time_passed(since_check_);
  const std::scoped_lock lock(mutex_);
  const bool got_on = std::exchange(progress_, now.progress) != now.progress;
  idle_seconds_ = got_on ? 0 : idle_seconds_ + passed;
  job_idle_seconds_ = std::min(idle_seconds_, job_idle_seconds_ + passed);

  const bool stuck = (now.waiting ? job_idle_seconds_ : idle_seconds_) > limit_seconds_;
  const bool peer_is_silent = std::ranges::any_of(
      peers_, [&](const Peer& peer) { return peer.silent_seconds > limit_seconds_; });
  if ((stuck || peer_is_silent) && !std::exchange(fired_, true)) {
    on_stall_(ranks_.rank(), fmt::format("ending the job at its timeout of {} s: {}",
                                         timeout_seconds_, diagnosis(now.waiting || !stuck)));
  }
}

void Watchdog::exchange_pulses() {
  std::unique_lock lock(mutex_);
  const double idle_seconds = idle_seconds_;
  lock.unlock();
  const double passed = time_passed(since_exchange_);
  // If the board is out of reach, the others' silence says nothing about them.
  if (!board_->post(idle_seconds, read_activity().waiting)) return;

  // Each rank looks after the next. It reads all files only when it is held up itself.
  const bool held_up = idle_seconds > limit_seconds_ / 4;
  for (int ahead = 1; ahead < ranks_.size(); ++ahead) {
    const int rank = (ranks_.rank() + ahead) % ranks_.size();
    const bool watched = ahead == 1 || held_up;
    const std::optional<Pulse> pulse = watched ? board_->read(rank) : std::nullopt;
    const std::scoped_lock update(mutex_);
    Peer& peer = peers_[rank];
    if (!watched) {
      peer = {};
    } else if (!pulse || pulse->number == peer.pulse.number) {
      peer.silent_seconds += passed;
    } else {
      // The first pulse that is read may be of any age.
      if (peer.pulse.number > 0) {
        job_idle_seconds_ = std::min(job_idle_seconds_, pulse->idle_seconds);
      }
      peer = {*pulse};
    }
  }
}

std::string Watchdog::diagnosis(bool others_are_at_fault) const {
  if (!others_are_at_fault) {
    return seconds_without_answer_from_device() > limit_seconds_ / 2
               ? "this process has stalled, because its GPU does not answer"
               : "this process has stalled";
  }
  std::vector<std::string> findings;
  bool sees_peers = false;
  for (size_t rank = 0; rank < peers_.size() && findings.size() < kMostRanksNamed; ++rank) {
    const auto& [pulse, silent_seconds] = peers_[rank];
    sees_peers |= pulse.number > 0;
    const std::string name =
        fmt::format("rank {}{}{}", rank, pulse.host.empty() ? "" : " on ", pulse.host);
    if (silent_seconds > limit_seconds_ / 2) {
      findings.push_back(name + " is silent (frozen, dead or cut off)");
    } else if (!pulse.waiting && pulse.idle_seconds > limit_seconds_ / 2) {
      findings.push_back(name + " has stalled");
    }
  }
  if (!findings.empty()) return fmt::format("{}", fmt::join(findings, "; "));
  return sees_peers ? "all ranks wait for each other, so a network link or a device has failed"
                    : "no answer from the other ranks or from the device";
}

}  // namespace magnet
