#include <algorithm>
#include <cmath>
#include <thread>

#include "base/error.h"
#include "base/printable.h"
#include "base/progress.h"
#include "base/stopwatch.h"
#include "status/status.h"
#include "sweep/results.h"

namespace magnet::status {
namespace {

using sweep::History;
using sweep::Job;
using sweep::Plan;

// A worker holds no claim between two trials.
constexpr double kSecondsBetweenTrials = 1;
constexpr auto kPauseBetweenLooks = std::chrono::milliseconds(200);
constexpr size_t kMostTrialsListed = 20;

struct Sight {
  History history;
  bool is_finished = false;
  std::vector<std::pair<Job, LeaseHolder>> claimed;
};

Sight look_at(const sweep::SweepFolder& folder, const Plan& plan, sweep::Journal& journal) {
  Sight sight{journal.read(), false, {}};
  std::vector<Job> begun = due_jobs(plan, sight.history);
  sight.is_finished = begun.empty();
  std::erase_if(begun, [&](Job job) { return sight.history[job.trial].rungs_started <= job.rung; });
  std::vector<std::filesystem::path> claims;
  claims.reserve(begun.size());
  for (const Job job : begun) claims.push_back(folder.claim(job.trial));
  const auto holders = find_holders(claims);
  for (size_t at = 0; at < begun.size(); ++at) {
    if (holders[at]) sight.claimed.emplace_back(begun[at], *holders[at]);
  }
  return sight;
}

// The seconds that one worker would need for all that is left. A rung is expected to get its share
// of the trials, and to take as long as it has so far, or else as long a step as the one before.
std::optional<double> seconds_of_work_left(const Plan& plan, const History& history) {
  const std::vector<Job> due = due_jobs(plan, history);
  const auto steps_in = [&](size_t rung) {
    const std::vector<int64_t>& ends = plan.halving.rungs;
    return static_cast<double>(ends[rung] - (rung == 0 ? 0 : ends[rung - 1]));
  };
  double left = 0, each = 0;
  auto expected = static_cast<double>(plan.candidates.size());
  for (size_t rung = 0; rung < plan.rungs(); ++rung) {
    double scored = 0, failed = 0, seconds = 0;
    for (const sweep::TrialHistory& trial : history) {
      if (trial.scores.size() > rung) {
        ++scored;
        seconds += trial.scores[rung].seconds;
      } else if (trial.failure && trial.scores.size() == rung) {
        ++failed;
      }
    }
    if (scored == 0 && rung == 0) return std::nullopt;
    each = scored > 0 ? seconds / scored : each * steps_in(rung) / steps_in(rung - 1);
    left += each * std::max(static_cast<double>(std::ranges::count(due, rung, &Job::rung)),
                            expected * static_cast<double>(plan.seeds.size()) - scored - failed);
    expected = std::ceil(expected / static_cast<double>(plan.halving.factor));
  }
  return left;
}

Json describe_trial(const sweep::SweepFolder& folder, Job job, const LeaseHolder& worker) {
  const Json run = of_run(folder.path() / sweep::run_name(job.trial), std::nullopt).json;
  Json row = {{"trial", job.trial},
              {"run", sweep::run_name(job.trial)},
              {"rung", job.rung + 1},
              {"state", worker.is_silent ? "silent" : "running"},
              {"host", worker.process.host}};
  for (const char* key : {"step", "total_steps", "speed", "unit", "checkpoint"}) {
    row[key] = run[key];
  }
  return row;
}

std::string line_of_trial(const Json& row) {
  std::string text =
      fmt::format("{} on {}, in rung {}, at step {}", row["state"].get<std::string>(),
                  printable(row["host"].get<std::string>()), row["rung"].get<int>(),
                  row["step"].get<int64_t>());
  // Until the trainer has begun, the budget is that of the rung before.
  if (row["total_steps"] > row["step"]) text += " of " + row["total_steps"].dump();
  if (row["speed"].is_number()) {
    text +=
        fmt::format(", {:.0f} {}/s", row["speed"].get<double>(), row["unit"].get<std::string>());
  }
  if (!row["checkpoint"].is_null()) text += ", saved at " + row["checkpoint"]["step"].dump();
  return labelled(row["run"].get<std::string>(), text);
}

std::string describe_sweep(const Json& status) {
  const std::string state = status["state"];
  std::string text = labelled("state", state == "idle" ? "idle: no trial is running" : state);
  if (const Json& left = status["seconds_left"]; left.is_number()) {
    text += labelled("time left", "about " + format_duration(left));
  }
  const Json& trials = status["running"];
  for (size_t at = 0; at < std::min(trials.size(), kMostTrialsListed); ++at) {
    text += line_of_trial(trials[at]);
  }
  if (trials.size() > kMostTrialsListed) {
    text += labelled("", fmt::format("and {} more", trials.size() - kMostTrialsListed));
  }
  const Json& error = status["last_error"];
  if (error.is_null()) return text + labelled("last error", "none");
  return text + labelled("last error", error["run"].get<std::string>() + ": " +
                                           printable(error["message"].get<std::string>()));
}

}  // namespace

Status of_sweep(const std::filesystem::path& path) {
  const sweep::SweepFolder folder({{"out", path, ""}});
  const Plan plan = folder.read_plan();
  if (!is_directory(folder.journal()))
    throw InputError("the sweep {} is damaged: it has no {}", path.string(),
                     folder.journal().string());
  sweep::Journal journal(folder.journal(), plan);
  const Stopwatch looked;
  Sight sight = look_at(folder, plan, journal);
  while (!sight.is_finished && sight.claimed.empty() && looked.seconds() < kSecondsBetweenTrials) {
    std::this_thread::sleep_for(kPauseBetweenLooks);
    sight = look_at(folder, plan, journal);
  }

  Json status = {{"kind", "sweep"},
                 {"state", sight.is_finished ? "finished" : "idle"},
                 {"seconds_left", nullptr},
                 {"last_error", nullptr},
                 {"running", Json::array()}};
  double workers = 0;
  for (const auto& [job, worker] : sight.claimed) {
    status["running"].push_back(describe_trial(folder, job, worker));
    if (!worker.is_silent) ++workers;
  }
  if (workers > 0) {
    status["state"] = "running";
    const auto work = seconds_of_work_left(plan, sight.history);
    if (work) status["seconds_left"] = *work / workers;
  }
  if (const auto trial = journal.last_failed(sight.history)) {
    status["last_error"] = {{"trial", *trial},
                            {"run", sweep::run_name(*trial)},
                            {"message", *sight.history[*trial].failure}};
  }
  const sweep::Results results(plan, sight.history);
  status.update(results.to_json());
  return {status, describe_sweep(status) + "\n" + results.to_text()};
}

}  // namespace magnet::status
