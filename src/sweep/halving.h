#pragma once

#include <optional>
#include <vector>

#include "sweep/history.h"
#include "sweep/plan.h"

// Asynchronous successive halving (Li et al., 2020), as pure functions of a sweep's history: any
// worker that reads the same journal comes to the same decisions, and none has to be stored.
namespace magnet::sweep {

// A candidate's scores at one rung, over the seeds that have one.
struct Standing {
  size_t candidate = 0;
  size_t rung = 0;
  size_t seeds = 0;
  double mean_figure = 0;
  std::optional<double> spread;  // the sample standard deviation, of two or more seeds
  double mean_loss = 0;
};

// Each candidate at its furthest rung: further rungs first, then by seeds (so that none wins on its
// one lucky survivor), then by the metric, then by loss. Candidates
// with no score, or whose trials have all failed, are left out.
std::vector<Standing> leaderboard(const Plan& plan, const History& history);

// The jobs that are due and unfinished, running or not, those of further rungs first. The sweep is
// over when there are none.
//
// A candidate goes on, with all its seeds, as soon as it is in the best 1/factor of those that have
// finished its rung. That share is rounded down while others may still arrive, and then up.
std::vector<Job> due_jobs(const Plan& plan, const History& history);

// Whether the end of one of these jobs may promote a trial.
bool may_promote(const Plan& plan, const std::vector<Job>& jobs);

}  // namespace magnet::sweep
