#include "sweep/results.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "base/csv.h"
#include "base/printable.h"

namespace magnet::sweep {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kLinesShown = 20;

}  // namespace

Results::Results(const Plan& plan, History history)
    : plan_(plan),
      history_(std::move(history)),
      due_(due_jobs(plan, history_)),
      leaderboard_(leaderboard(plan, history_)) {
  std::ranges::sort(due_);
}

std::string Results::status(size_t trial) const {
  const TrialHistory& past = history_[trial];
  if (past.failure) return "failed";
  if (past.scores.size() == plan_.rungs()) return "done";
  if (past.rungs_started > past.scores.size()) return "started";
  if (std::ranges::binary_search(due_, Job{trial, past.scores.size()})) return "pending";
  return is_finished() ? "stopped" : "paused";
}

Json Results::count_statuses() const {
  Json counts = {{"done", 0},   {"stopped", 0}, {"failed", 0},
                 {"paused", 0}, {"started", 0}, {"pending", 0}};
  for (size_t trial = 0; trial < history_.size(); ++trial) {
    Json& count = counts[status(trial)];
    count = count.get<int>() + 1;
  }
  return counts;
}

Json Results::budget(size_t rung) const {
  return plan_.halving.rungs.empty() ? Json() : Json(plan_.halving.rungs[rung]);
}

Json Results::trial_row(size_t trial) const {
  const std::vector<Score>& scores = history_[trial].scores;
  const Score last = scores.empty() ? Score() : scores.back();
  double seconds = 0;
  for (const Score& score : scores) seconds += score.seconds;
  const auto if_scored = [&](const Json& value) { return scores.empty() ? Json() : value; };
  return {{"trial", trial},
          {"candidate", plan_.candidate_of(trial)},
          {"variant", plan_.candidates[plan_.candidate_of(trial)].variant},
          {"seed", plan_.seed_of(trial)},
          {"status", status(trial)},
          {"rung", scores.size()},
          {"steps", scores.empty() ? Json() : budget(scores.size() - 1)},
          {"valid_" + plan_.metric, if_scored(last.figure)},
          {"valid_loss", if_scored(last.loss)},
          {"best_step", if_scored(last.step)},
          {"seconds", if_scored(std::round(seconds * 10) / 10)},
          {"run", run_name(trial)},
          {"reason", history_[trial].failure.value_or("")}};
}

Json Results::leaderboard_row(size_t place, const Standing& standing) const {
  return {{"rank", place + 1},
          {"candidate", standing.candidate},
          {"variant", plan_.candidates[standing.candidate].variant},
          {"rung", standing.rung + 1},
          {"steps", budget(standing.rung)},
          {"seeds", standing.seeds},
          {"mean_" + plan_.metric, standing.mean_figure},
          {"std_" + plan_.metric, standing.spread ? Json(*standing.spread) : Json()},
          {"mean_loss", standing.mean_loss}};
}

std::vector<size_t> Results::failed_trials() const {
  std::vector<size_t> trials;
  for (size_t trial = 0; trial < history_.size(); ++trial) {
    if (history_[trial].failure) trials.push_back(trial);
  }
  return trials;
}

// `any_row` names the columns. Each row is followed by its candidate's values.
std::string Results::to_csv(const Json& any_row, const std::vector<Json>& rows) const {
  Json heading = Json::array();
  for (const auto& column : any_row.items()) heading.push_back(column.key());
  for (const std::string& key : plan_.keys) heading.push_back(key);
  std::string csv = csv_line(heading);
  for (const Json& row : rows) {
    Json cells = Json::array();
    for (const Json& cell : row) cells.push_back(cell);
    for (const auto& value : plan_.candidates[row.at("candidate")].values)
      cells.emplace_back(value);
    csv += csv_line(cells);
  }
  return csv;
}

std::string Results::trials_csv() const {
  std::vector<size_t> trials(history_.size());
  std::iota(trials.begin(), trials.end(), 0);
  std::ranges::stable_sort(trials, std::greater(), [&](size_t trial) {
    const TrialHistory& past = history_[trial];
    const Score last = past.scores.empty() ? Score() : past.scores.back();
    return std::tuple(!past.failure, past.scores.size(), last.figure, -last.loss);
  });
  std::vector<Json> rows;
  rows.reserve(trials.size());
  for (const size_t trial : trials) rows.push_back(trial_row(trial));
  return to_csv(rows.front(), rows);
}

std::string Results::leaderboard_csv() const {
  std::vector<Json> rows(leaderboard_.size());
  for (size_t place = 0; place < rows.size(); ++place) {
    rows[place] = leaderboard_row(place, leaderboard_[place]);
  }
  return to_csv(leaderboard_row(0, Standing()), rows);
}

Json Results::to_json() const {
  Json json = {{"trials", plan_.trials()},   {"candidates", plan_.candidates.size()},
               {"ranks", plan_.ranks},       {"finished", is_finished()},
               {"status", count_statuses()}, {"leaderboard", Json::array()},
               {"failures", Json::array()}};
  for (size_t place = 0; place < leaderboard_.size(); ++place) {
    const Candidate& candidate = plan_.candidates[leaderboard_[place].candidate];
    Json row = leaderboard_row(place, leaderboard_[place]);
    Json& values = row["values"] = Json::object();
    for (size_t i = 0; i < plan_.keys.size(); ++i) values[plan_.keys[i]] = candidate.values[i];
    json["leaderboard"].push_back(std::move(row));
  }
  for (const size_t trial : failed_trials()) json["failures"].push_back(trial_row(trial));
  return json;
}

std::string Results::to_text() const {
  constexpr std::string_view kLine = "{:>4}  {:>4}  {:>5}  {:>8}  {:>6}  {:<11}  {}\n";
  std::string text;
  if (has_winner())
    text = fmt::format(kLine, "rank", "rung", "seeds", "valid " + plan_.metric_title(), "std",
                       "trials", "settings");
  for (size_t place = 0; place < std::min(leaderboard_.size(), kLinesShown); ++place) {
    const Standing& one = leaderboard_[place];
    const size_t first = plan_.first_trial_of(one.candidate);
    std::string trials = fmt::format("{:04}", first);
    if (plan_.seeds.size() > 1) trials += fmt::format("-{:04}", first + plan_.seeds.size() - 1);
    text += fmt::format(kLine, place + 1, fmt::format("{}/{}", one.rung + 1, plan_.rungs()),
                        fmt::format("{}/{}", one.seeds, plan_.seeds.size()),
                        fmt::format("{:.4f}", one.mean_figure),
                        one.spread ? fmt::format("{:.4f}", *one.spread) : "-", trials,
                        plan_.describe(one.candidate));
  }
  if (has_winner()) text += '\n';

  const std::vector<size_t> failed = failed_trials();
  for (size_t i = 0; i < std::min(failed.size(), kLinesShown); ++i) {
    text += fmt::format("{} failed: {}\n", run_name(failed[i]),
                        printable(*history_[failed[i]].failure));
  }
  return text + count_trials() + "\n";
}

std::string Results::count_trials() const {
  std::vector<std::string> parts;
  const Json counts = count_statuses();
  for (const auto& [name, count] : counts.items()) {
    if (count != 0) parts.push_back(fmt::format("{} {}", count.get<int>(), name));
  }
  return fmt::format("{} trial(s): {}", plan_.trials(), fmt::join(parts, ", "));
}

}  // namespace magnet::sweep
