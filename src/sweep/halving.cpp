#include "sweep/halving.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <tuple>

namespace magnet::sweep {
namespace {

using Trials = std::span<const TrialHistory>;

Trials trials_of(const Plan& plan, const History& history, size_t candidate) {
  return Trials(history).subspan(plan.first_trial_of(candidate), plan.seeds.size());
}

std::optional<Standing> standing_at(Trials trials, size_t candidate, size_t rung) {
  if (std::ranges::all_of(trials, [](const auto& trial) { return trial.failure.has_value(); })) {
    return std::nullopt;
  }
  std::vector<Score> scores;
  for (const TrialHistory& trial : trials) {
    if (rung < trial.scores.size()) scores.push_back(trial.scores[rung]);
  }
  if (scores.empty()) return std::nullopt;

  const auto sum = [&](auto term) {
    double total = 0;
    for (const Score& score : scores) total += std::invoke(term, score);
    return total;
  };
  const auto count = static_cast<double>(scores.size());
  const double mean = sum(&Score::figure) / count;
  const double squares = sum([&](const Score& score) { return std::pow(score.figure - mean, 2); });
  return Standing{
      .candidate = candidate,
      .rung = rung,
      .seeds = scores.size(),
      .mean_figure = mean,
      .spread = count > 1 ? std::optional(std::sqrt(squares / (count - 1))) : std::nullopt,
      .mean_loss = sum(&Score::loss) / count};
}

void sort_best_first(std::vector<Standing>& standings) {
  std::ranges::sort(standings, {}, [](const Standing& one) {
    return std::tuple(-static_cast<int64_t>(one.rung), -static_cast<int64_t>(one.seeds),
                      -one.mean_figure, one.mean_loss, one.candidate);
  });
}

// The furthest rung to which each candidate is admitted.
std::vector<size_t> admit(const Plan& plan, const History& history) {
  // Later arrivals may push a candidate out of the best share, but a promotion that has begun
  // stays.
  std::vector<size_t> admitted(plan.candidates.size());
  for (size_t trial = 0; trial < history.size(); ++trial) {
    size_t& rung = admitted[plan.candidate_of(trial)];
    if (history[trial].rungs_started > rung + 1) rung = history[trial].rungs_started - 1;
  }

  const auto factor = static_cast<size_t>(plan.halving.factor);
  bool more_may_arrive = false;
  for (size_t rung = 0; rung + 1 < plan.rungs(); ++rung) {
    const auto has_ended = [&](const TrialHistory& trial) {
      return trial.failure || trial.scores.size() > rung;
    };
    size_t arrived = 0;
    std::vector<Standing> standings;
    for (size_t candidate = 0; candidate < admitted.size(); ++candidate) {
      if (admitted[candidate] < rung) continue;
      const Trials trials = trials_of(plan, history, candidate);
      if (!std::ranges::all_of(trials, has_ended)) {
        more_may_arrive = true;
        continue;
      }
      ++arrived;
      if (const auto standing = standing_at(trials, candidate, rung))
        standings.push_back(*standing);
    }
    sort_best_first(standings);
    const size_t places = (arrived + (more_may_arrive ? 0 : factor - 1)) / factor;
    standings.resize(std::min(standings.size(), places));
    for (const Standing& best : standings) {
      admitted[best.candidate] = std::max(admitted[best.candidate], rung + 1);
    }
  }
  return admitted;
}

}  // namespace

std::vector<Standing> leaderboard(const Plan& plan, const History& history) {
  std::vector<Standing> standings;
  for (size_t candidate = 0; candidate < plan.candidates.size(); ++candidate) {
    std::optional<Standing> furthest;
    for (size_t rung = plan.rungs(); rung > 0 && !furthest; --rung) {
      furthest = standing_at(trials_of(plan, history, candidate), candidate, rung - 1);
    }
    if (furthest) standings.push_back(*furthest);
  }
  sort_best_first(standings);
  return standings;
}

std::vector<Job> due_jobs(const Plan& plan, const History& history) {
  const std::vector<size_t> admitted = admit(plan, history);
  std::vector<Job> jobs;
  for (size_t trial = 0; trial < history.size(); ++trial) {
    const size_t next = history[trial].scores.size();
    if (history[trial].failure || next > admitted[plan.candidate_of(trial)]) continue;
    jobs.push_back({trial, next});
  }
  std::ranges::stable_sort(jobs, std::greater(), &Job::rung);
  return jobs;
}

bool may_promote(const Plan& plan, const std::vector<Job>& jobs) {
  return std::ranges::any_of(jobs, [&](Job job) { return job.rung + 1 < plan.rungs(); });
}

}  // namespace magnet::sweep
