#include "sweep/runner.h"

#include <cmath>
#include <csignal>
#include <future>
#include <list>
#include <memory>
#include <thread>

#include "base/error.h"
#include "base/lease.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/stop.h"
#include "sweep/results.h"
#include "sweep/trial.h"
#include "train/config.h"

namespace magnet::sweep {
namespace {

constexpr auto kPollPause = std::chrono::milliseconds(25);
constexpr double kSecondsBetweenLooks = 2;
constexpr int kFailuresBeforeHoldingBack = 3;
constexpr double kMostSecondsToHoldBack = 600;
constexpr auto kPauseWhileHoldingBack = std::chrono::milliseconds(500);

bool stop_signalled() {
  return stop_signal() != 0;
}

// Waits until the holder shows that it is alive, or has been silent for too long.
bool is_vacated(const std::filesystem::path& claim) {
  try {
    Lease(claim).acquire();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// As for the claim on a run's folder.
double silence_allowed_by(const Plan& plan) {
  const TrainConfig config(plan.inherited_settings(0, 0));
  return std::min(Lease::kSilenceSeconds, config.faults.timeout_seconds);
}

class Runner {
 public:
  Runner(const Plan& plan, const SweepFolder& folder, std::vector<Command> slots)
      : plan_(plan),
        folder_(folder),
        journal_(folder.journal(), plan),
        idle_(std::move(slots)),
        silence_seconds_(silence_allowed_by(plan)) {}

  // No promotion is lost, because a worker reads the journal after each claim that it gives up. So
  // the last one to record a score sees all scores, and finds free every trial that they promote.
  bool run(Until until) {
    bool has_news = true;
    for (Stopwatch since_look; !stop_signalled(); std::this_thread::sleep_for(kPollPause)) {
      if (holds_back()) {
        reap();
        has_news = true;
        std::this_thread::sleep_for(kPauseWhileHoldingBack);
        continue;
      }
      if (has_news || since_look.seconds() > kSecondsBetweenLooks) {
        fill_slots();
        since_look.restart();
      }
      if (active_.empty() && (idle_.empty() || taken_.empty()))
        return !idle_.empty() && !stop_signalled();
      if (active_.empty() && until == Until::nothing_due && !promotion_may_come_) {
        if (!outlive_a_holder()) return !stop_signalled();
        has_news = true;
      } else {
        has_news = reap();
      }
    }
    log_info("stopping: {} running trial(s) will save first", active_.size());
    for (; !active_.empty(); std::this_thread::sleep_for(kPollPause)) {
      for (Active& active : active_) active.training.interrupt();
      reap();
    }
    return false;
  }

 private:
  // The claim is declared first, so that it outlasts the training.
  struct Active {
    Active(const Plan& plan, const SweepFolder& folder, Job due, std::unique_ptr<Lease> won,
           const Command& own)
        : claim(std::move(won)), job(due), slot(own), training(plan, folder, due, own) {}

    std::unique_ptr<Lease> claim;
    Job job;
    Command slot;
    Training training;
  };

  // A broken node fails a trial in seconds, and would use up the sweep while sound ones train. But
  // the trials themselves may be at fault, so it only waits, and only while others are at work.
  bool holds_back() {
    if (failures_in_a_row_ < kFailuresBeforeHoldingBack ||
        since_failure_.seconds() >
            std::min(std::exp2(failures_in_a_row_), kMostSecondsToHoldBack)) {
      return false;
    }
    return std::ranges::any_of(journal_.read(), [](const TrialHistory& trial) {
      return !trial.failure && trial.rungs_started > trial.scores.size();
    });
  }

  void fill_slots() {
    while (!idle_.empty() && !stop_signalled() && claim_a_job()) continue;
  }

  // Returns whether it got a claim. If not, taken_ holds exactly the due trials that others have.
  bool claim_a_job() {
    auto watched = std::exchange(taken_, {});
    const std::vector<Job> due = due_jobs(plan_, journal_.read());
    promotion_may_come_ = may_promote(plan_, due);
    for (const Job job : due) {
      const auto is_same_trial = [&](const Active& own) { return own.job.trial == job.trial; };
      if (std::ranges::any_of(active_, is_same_trial)) continue;
      std::unique_ptr<Lease> claim = std::move(watched[job.trial]);
      watched.erase(job.trial);
      if (!claim) claim = std::make_unique<Lease>(folder_.claim(job.trial), silence_seconds_);
      if (claim->try_acquire()) {
        taken_.merge(watched);
        start_unless_ended(job, std::move(claim));
        return true;
      }
      taken_[job.trial] = std::move(claim);
    }
    return false;
  }

  // Another worker may have ended the job since the journal was read. Writing comes first, because
  // it renews an NFS client's view of the journal.
  void start_unless_ended(Job job, std::unique_ptr<Lease> claim) {
    journal_.record_start(job);
    if (journal_.has_ended(job)) return;
    active_.emplace_back(plan_, folder_, job, std::move(claim), idle_.back());
    idle_.pop_back();
    log_info("{} started: seed={} {}", name(job), plan_.seed_of(job.trial),
             plan_.describe(plan_.candidate_of(job.trial)));
  }

  // A worker that was killed on another machine still seems to hold its trial. Before leaving that
  // trial to it, this one looks for a sign of life.
  bool outlive_a_holder() const {
    std::vector<std::future<bool>> answers;
    answers.reserve(taken_.size());
    for (const auto& entry : taken_) {
      answers.push_back(std::async(std::launch::async, is_vacated, folder_.claim(entry.first)));
    }
    return std::ranges::any_of(answers, [](std::future<bool>& answer) { return answer.get(); });
  }

  // Returns whether any training has ended.
  bool reap() {
    const size_t ended = active_.remove_if([&](Active& active) {
      const std::optional<Outcome> outcome = active.training.poll();
      if (outcome) record(active, *outcome);
      return outcome.has_value();
    });
    if (ended > 0) Results::collect(plan_, folder_, journal_);
    return ended > 0;
  }

  void record(const Active& active, const Outcome& outcome) {
    const Job job = active.job;
    const auto* score = std::get_if<Score>(&outcome);
    const auto* failure = std::get_if<Failure>(&outcome);
    // A scheduler that ends a job signals all its processes, and launchers then exit as they like.
    if (score == nullptr && (failure == nullptr || stop_signalled())) {
      // Whoever stopped the trial wants its devices back, so the slot stays empty.
      log_info("{} was interrupted, and can be resumed", name(job));
      return;
    }
    idle_.push_back(active.slot);
    if (!active.claim->held()) {
      log_warning("{} now belongs to another worker, as this one was silent too long", name(job));
    } else if (score != nullptr) {
      journal_.record_score(job, *score);
      failures_in_a_row_ = 0;
      log_info("{} has validation {} {:.4f} after {}", name(job), plan_.metric_title(),
               score->figure, format_duration(score->seconds));
    } else {
      journal_.record_failure(job, failure->reason);
      ++failures_in_a_row_;
      since_failure_.restart();
      log_warning("{} failed: {}", name(job), failure->reason);
    }
  }

  std::string name(Job job) const {
    if (plan_.rungs() == 1) return run_name(job.trial);
    return fmt::format("{} (rung {} of {})", run_name(job.trial), job.rung + 1, plan_.rungs());
  }

  const Plan& plan_;
  const SweepFolder& folder_;
  Journal journal_;
  std::vector<Command> idle_;
  double silence_seconds_;
  std::list<Active> active_;
  // By trial. A lease times its holder's silence from one attempt to the next, so it is kept.
  std::map<size_t, std::unique_ptr<Lease>> taken_;
  bool promotion_may_come_ = true;
  int failures_in_a_row_ = 0;
  Stopwatch since_failure_;
};

}  // namespace

bool run_trials(const Plan& plan, const SweepFolder& folder, std::vector<Command> slots,
                Until until) {
  // If whoever started this process ignores SIGCHLD, the children's statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  return Runner(plan, folder, std::move(slots)).run(until);
}

}  // namespace magnet::sweep
