#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <fstream>

#include "base/printable.h"
#include "base/progress.h"
#include "base/time_of_day.h"
#include "status/status.h"
#include "train/checkpoint_files.h"
#include "train/file_names.h"
#include "train/job_log.h"

namespace magnet::status {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRowsTried = 16;

// The last whole row that holds `mark`; null for none. The log may be long, so little is parsed.
Json last_row(const fs::path& log, std::string_view mark = "") {
  std::ifstream file(log);
  std::deque<std::string> newest_first;
  for (std::string line; std::getline(file, line) && !file.eof();) {
    if (line.find(mark) != std::string::npos) newest_first.push_front(std::move(line));
    if (newest_first.size() > kRowsTried) newest_first.pop_back();
  }
  for (const std::string& line : newest_first) {
    if (Json row = Json::parse(line, nullptr, /*allow_exceptions=*/false); row.is_object())
      return row;
  }
  return {};
}

Json field(const Json& row, const std::string& key) {
  return row.contains(key) ? row[key] : Json();
}

std::optional<double> moment_of(const Json& row) {
  return row.contains("time") ? seconds_of(row["time"]) : std::nullopt;
}

std::string state_of(const fs::path& run, const Json& job,
                     const std::optional<LeaseHolder>& holder) {
  const bool has_ended = job.contains(JobLog::kFailed) || job.contains(JobLog::kStopped) ||
                         job.contains(JobLog::kFinished);
  const Json start = field(job, JobLog::kStarted);
  const bool is_holders = holder && field(start, "host") == holder->process.host &&
                          field(start, "pid") == holder->process.pid;
  if (holder && !(is_holders && has_ended)) {
    if (holder->is_silent) return "silent";
    return is_holders ? "running" : "starting";
  }
  if (job.contains(JobLog::kFailed)) return "failed";
  if (fs::exists(run / kResultsFileName)) return "finished";
  return has_ended || job.empty() ? "stopped" : "killed";
}

// By the clock of the job's own host, and so with its validations and saves.
Json seconds_left(const Json& start, const Json& latest) {
  const auto from = moment_of(start), to = moment_of(latest);
  if (!from || !to) return {};
  const int64_t step = latest.at("step");
  const int64_t steps = step - start.at("step").get<int64_t>();
  if (steps <= 0 || *to < *from) return {};
  const int64_t left = std::max<int64_t>(0, start.at("total_steps").get<int64_t>() - step);
  return (*to - *from) / static_cast<double>(steps) * static_cast<double>(left);
}

Json last_checkpoint(const fs::path& run) {
  const std::vector<int64_t> steps = checkpoint_steps(run);
  if (steps.empty()) return {};
  const fs::path path = checkpoint_path(run, steps.back());
  std::error_code pruned;
  const auto written = fs::last_write_time(path, pruned);
  const auto now = fs::file_time_type::clock::now();
  const std::chrono::duration<double> age = now - (pruned ? now : std::min(now, written));
  return {{"step", steps.back()}, {"path", path.string()}, {"seconds_ago", age.count()}};
}

Json best_validation(const fs::path& run) {
  const Json row = last_row(run / kValidationFileName, R"("best":true)");
  if (row.is_null()) return {};
  const std::string metric = row.value("metric", "f1");
  return {{"step", row.at("step")}, {"metric", metric}, {"value", field(row, metric)}};
}

std::string text_of(const Json& value) {
  return printable(value.get<std::string>());
}

std::string describe_state(const Json& status) {
  std::string state = status["state"];
  if (state == "stopped") return "stopped; the same command resumes it";
  if (state == "killed") return "killed: its process is gone, and left no word";
  if (state == "finished" || state == "failed") return state;
  std::string text = fmt::format("{} on {}, as process {}", state, text_of(status["host"]),
                                 status["pid"].get<int64_t>());
  if (state == "silent") return text + ", which was killed or is suspended";
  if (state == "running" && status["job"].contains("slurm_job")) {
    text += " of Slurm job " + text_of(status["job"]["slurm_job"]);
  }
  return text;
}

std::string describe_progress(const Json& status) {
  const int64_t step = status["step"];
  std::string text = fmt::format("step {}", step);
  if (const Json& total = status["total_steps"]; total > 0) {
    text += fmt::format(" of {} ({}%)", total.get<int64_t>(), 100 * step / total.get<int64_t>());
  }
  const Json& row = status["metrics"];
  if (const Json loss = field(row, "loss"); loss.is_number()) {
    text += fmt::format(", loss {:.4f}", loss.get<double>());
  }
  if (const auto logged = moment_of(row)) {
    const double age = std::max(0.0, *seconds_of(time_of_day()) - *logged);
    text += fmt::format(", logged {} ago", format_duration(age));
  }
  return text;
}

std::string describe_load(const Json& row) {
  std::string text;
  if (!row.contains("host_memory_mb")) return text;
  const auto number = [&](const char* key) { return row.at(key).get<double>(); };
  text += labelled("host memory", fmt::format("{:.0f} MiB a rank", number("host_memory_mb")));
  if (row.contains("gpu_memory_mb")) {
    text += labelled("GPU memory", fmt::format("{:.0f} MiB a rank", number("gpu_memory_mb")));
  }
  if (row.contains("gpu_utilisation")) {
    text += labelled("GPUs busy", fmt::format("{:.0f}%", 100 * number("gpu_utilisation")));
  }
  if (number("slowest_ratio") > 1) {
    text +=
        labelled("slowest rank",
                 fmt::format("{} on {}, with {:.2f} times the mean work", number("slowest_rank"),
                             text_of(row.at("slowest_host")), number("slowest_ratio")));
  }
  return text;
}

std::string describe_run(const Json& status) {
  std::string text = labelled("state", describe_state(status));
  if (const Json& job = status["job"]; !job.is_null()) {
    text += labelled("placement", text_of(job.at("placement")));
  }
  text += labelled("progress", describe_progress(status));
  if (const Json& speed = status["speed"]; speed.is_number()) {
    text +=
        labelled("speed", fmt::format("{:.0f} {}/s", speed.get<double>(), text_of(status["unit"])));
  }
  if (const Json& left = status["seconds_left"]; left.is_number()) {
    text += labelled("time left", "about " + format_duration(left));
  }
  text += describe_load(status["metrics"]);
  if (const Json& best = status["best"]; field(best, "value").is_number()) {
    text += labelled("best model",
                     fmt::format("step {}, with validation {} {:.4f}", best["step"].get<int64_t>(),
                                 text_of(best["metric"]), best["value"].get<double>()));
  }
  const Json& saved = status["checkpoint"];
  text += labelled("checkpoint", saved.is_null()
                                     ? "none"
                                     : fmt::format("step {}, {} ago", saved["step"].get<int64_t>(),
                                                   format_duration(saved["seconds_ago"])));
  const Json& error = status["last_error"];
  if (error.is_null()) return text + labelled("last error", "none");
  return text +
         labelled("last error", fmt::format("{}, rank {} on {}: {}", text_of(error.at("time")),
                                            error.at("rank").get<int>(), text_of(error.at("host")),
                                            text_of(error.at("message"))));
}

}  // namespace

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:<14}{}\n", label, text);
}

bool is_run(const fs::path& folder) {
  return fs::is_directory(folder / kLeaseName) || fs::exists(folder / kMetricsFileName) ||
         fs::exists(folder / kJobsFileName);
}

Status of_run(const fs::path& folder) {
  return of_run(folder, find_holders({folder / kLeaseName}).front());
}

Status of_run(const fs::path& folder, const std::optional<LeaseHolder>& holder) {
  const JobHistory jobs(folder);
  const Json start = field(jobs.newest, JobLog::kStarted);
  const Json latest = last_row(folder / kMetricsFileName);
  const Json saved = last_checkpoint(folder);
  const std::string state = state_of(folder, jobs.newest, holder);
  const std::string unit = latest.contains("fragments_per_second") ? "fragments" : "pairs";
  const auto step_of = [](const Json& row) {
    return row.is_null() ? 0 : row.at("step").get<int64_t>();
  };
  const Json status = {{"kind", "run"},
                       {"state", state},
                       {"host", holder ? Json(holder->process.host) : Json()},
                       {"pid", holder ? Json(holder->process.pid) : Json()},
                       {"step", std::max(step_of(latest), step_of(saved))},
                       {"total_steps", field(start, "total_steps")},
                       {"speed", field(latest, unit + "_per_second")},
                       {"unit", unit},
                       {"seconds_left", state == "running" ? seconds_left(start, latest) : Json()},
                       {"checkpoint", saved},
                       {"best", best_validation(folder)},
                       {"last_error", jobs.last_failure},
                       {"job", start},
                       {"metrics", latest}};
  return {status, describe_run(status)};
}

}  // namespace magnet::status
