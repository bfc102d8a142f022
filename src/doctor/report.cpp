#include "doctor/report.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace magnet::doctor {
namespace {

using Json = nlohmann::ordered_json;

std::string severity_name(Severity severity) {
  return severity == Severity::error ? "error" : "warning";
}

}  // namespace

std::string format_cores(const std::vector<int>& cores) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < cores.size(); first = ++last) {
    while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(cores[first])
                                 : fmt::format("{}-{}", cores[first], cores[last]));
  }
  return fmt::to_string(fmt::join(runs, ","));
}

std::string placement_text(const JobFacts& job) {
  const RankFacts& first = job.ranks.front();
  std::string text = fmt::format("{:<12}  {} ({} build)\n", "magnet", first.versions.at("magnet"),
                                 first.cuda_build ? "CUDA" : "CPU");
  for (const auto& [part, version] : first.versions) {
    if (part != "magnet") text += fmt::format("{:<12}  {}\n", part, version);
  }

  size_t host_width = 4;
  size_t cores_width = 5;
  for (const RankFacts& rank : job.ranks) {
    host_width = std::max(host_width, rank.host.size());
    cores_width = std::max(cores_width, format_cores(rank.cores).size());
  }
  const auto line = [&](auto rank, const std::string& host, auto local, const std::string& cores,
                        auto threads, const std::string& gpu) {
    return fmt::format("{:>4}  {:<{}}  {:>5}  {:<{}}  {:>7}  {}\n", rank, host, host_width, local,
                       cores, cores_width, threads, gpu);
  };
  text += "\n" + line("rank", "host", "local", "cores", "threads", "GPU");
  const bool on_gpus = uses_gpus(job);
  for (size_t number = 0; number < job.ranks.size(); ++number) {
    const RankFacts& rank = job.ranks[number];
    text += line(number, rank.host, rank.local_rank, format_cores(rank.cores), rank.threads,
                 on_gpus ? fmt::format("{} ({} of {} visible)", rank.gpu_name, rank.gpu_index,
                                       rank.visible_gpus)
                         : "-");
  }
  return text + "\n";
}

std::string verdict_text(const JobFacts& job, const std::vector<Finding>& findings) {
  std::string text;
  if (const auto& exchange = job.exchange) {
    text = fmt::format("Training would use {}.\n", exchange->runtime);
    if (job.ranks.size() > 1) {
      text += fmt::format("An all-reduce of {} MiB takes {:.1f} ms, and its sum is {}.\n",
                          exchange->bytes >> 20, exchange->seconds * 1e3,
                          exchange->correct ? "right" : "wrong");
    }
    text += "\n";
  }
  for (const Finding& finding : findings) {
    text += fmt::format("{}: {}.\n  {}.\n", severity_name(finding.severity), finding.problem,
                        finding.remedy);
  }
  return text + (can_run(findings) ? "The job can run.\n" : "The job cannot run.\n");
}

std::string report_json(const JobFacts& job, const std::vector<Finding>& findings) {
  Json json = {{"ok", can_run(findings)},
               {"build", job.ranks.front().cuda_build ? "cuda" : "cpu"},
               {"versions", job.ranks.front().versions},
               {"ranks", Json::array()},
               {"all_reduce", nullptr},
               {"findings", Json::array()}};
  const bool on_gpus = uses_gpus(job);
  for (const RankFacts& rank : job.ranks) {
    const Json gpu = {{"index", rank.gpu_index}, {"name", rank.gpu_name}};
    json["ranks"].push_back({{"rank", json["ranks"].size()},
                             {"host", rank.host},
                             {"local_rank", rank.local_rank},
                             {"cores", rank.cores},
                             {"threads", rank.threads},
                             {"visible_gpus", rank.visible_gpus},
                             {"gpu", on_gpus ? gpu : Json()}});
  }
  if (const auto& exchange = job.exchange) {
    json["all_reduce"] = {{"runtime", exchange->runtime},
                          {"bytes", exchange->bytes},
                          {"seconds", exchange->seconds},
                          {"correct", exchange->correct}};
  }
  for (const Finding& finding : findings) {
    json["findings"].push_back({{"severity", severity_name(finding.severity)},
                                {"name", finding.name},
                                {"problem", finding.problem},
                                {"remedy", finding.remedy}});
  }
  return json.dump(2) + "\n";
}

}  // namespace magnet::doctor
