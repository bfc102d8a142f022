#include "doctor/diagnosis.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

namespace magnet::doctor {
namespace {

using enum Severity;

// The ranks of one machine, taken together.
struct Host {
  std::string name;
  int ranks = 0;
  int threads = 0;
  std::set<int> cores;  // on which any rank may run
  int job_cores = 0;
  const RankFacts* most_crowded = nullptr;  // the rank whose threads most exceed its own cores
  bool cuda_build = true;
  int job_gpus = 0;
  int most_visible_gpus = 0;
  int blind_ranks = 0;  // that see no GPU
  std::set<uint64_t> gpus;
  std::optional<std::string> gpu_without_bf16;
};

int64_t excess_threads(const RankFacts& rank) {
  return rank.threads - std::ssize(rank.cores);
}

std::vector<Host> group_by_host(const std::vector<RankFacts>& ranks) {
  std::vector<Host> hosts;
  for (const RankFacts& rank : ranks) {
    const auto known = std::ranges::find(hosts, rank.host, &Host::name);
    Host& host = known == hosts.end() ? hosts.emplace_back() : *known;
    host.name = rank.host;
    ++host.ranks;
    host.threads += rank.threads;
    host.cores.insert(rank.cores.begin(), rank.cores.end());
    host.job_cores = std::max(host.job_cores, rank.job_cores);
    if (host.most_crowded == nullptr || excess_threads(rank) > excess_threads(*host.most_crowded)) {
      host.most_crowded = &rank;
    }
    host.cuda_build = host.cuda_build && rank.cuda_build;
    host.job_gpus = std::max({host.job_gpus, rank.job_gpus, rank.visible_gpus});
    host.most_visible_gpus = std::max(host.most_visible_gpus, rank.visible_gpus);
    if (rank.visible_gpus == 0) {
      ++host.blind_ranks;
    } else {
      host.gpus.insert(rank.gpu_identity);
      if (!rank.gpu_has_bf16) host.gpu_without_bf16 = rank.gpu_name;
    }
  }
  return hosts;
}

bool requires_gpus(const RuntimeOptions& options) {
  return options.device == "cuda" || options.backend == "nccl";
}

bool declines_gpus(const RuntimeOptions& options) {
  return options.device == "cpu" || options.precision == "fp64";
}

using Check = std::optional<Finding> (*)(const JobFacts&, const Host&);

std::optional<Finding> check_binding(const JobFacts& /*job*/, const Host& host) {
  // Slurm rounds an allocation up to whole cores, so a few spare ones are no fault.
  if (2 * std::ssize(host.cores) > host.job_cores) return std::nullopt;
  return Finding{warning, "idle_cores",
                 fmt::format("{} rank(s) are bound to {} of the job's {} cores, and the rest idle",
                             host.ranks, host.cores.size(), host.job_cores),
                 "Give mpirun `--bind-to none`, or srun `--cpus-per-task`"};
}

std::optional<Finding> check_threads(const JobFacts& /*job*/, const Host& host) {
  std::string problem;
  if (host.threads > std::ssize(host.cores)) {
    problem = fmt::format("{} rank(s) would run {} threads on {} core(s)", host.ranks, host.threads,
                          host.cores.size());
  } else if (const RankFacts& rank = *host.most_crowded; excess_threads(rank) > 0) {
    problem =
        fmt::format("a rank would run {} threads on {} core(s)", rank.threads, rank.cores.size());
  } else {
    return std::nullopt;
  }
  return Finding{
      warning, "too_many_threads", problem,
      host.ranks > std::ssize(host.cores)
          ? "Start fewer ranks, or ask for more cores"
          : "Leave train.threads and OMP_NUM_THREADS unset, and the cores are shared out"};
}

std::optional<Finding> check_gpus_are_seen(const JobFacts& job, const Host& host) {
  const bool required = requires_gpus(job.options);
  if (host.blind_ranks == 0 || declines_gpus(job.options)) return std::nullopt;
  const Severity severity = required ? error : warning;
  if (!host.cuda_build) {
    if (!required && host.job_gpus == 0) return std::nullopt;
    return Finding{severity, "cpu_build",
                   required
                       ? "the settings ask for GPUs, but this build has no CUDA"
                       : fmt::format("{} GPU(s) idle, as this build has no CUDA", host.job_gpus),
                   "Run the program that `make cuda` builds, or set train.device=cpu"};
  }
  return Finding{severity, "no_gpu",
                 fmt::format("{} rank(s) see no GPU{}", host.blind_ranks,
                             required ? "" : ", so all ranks would use the CPU"),
                 host.job_gpus > 0
                     ? "Check CUDA_VISIBLE_DEVICES, and that the driver supports the build's CUDA"
                     : "Ask for GPUs, as with `--gpus-per-node`, or set train.device=cpu"};
}

std::optional<Finding> check_gpu_sharing(const JobFacts& job, const Host& host) {
  if (!uses_gpus(job) || host.ranks <= std::ssize(host.gpus)) return std::nullopt;
  const bool refused =
      job.options.backend == "nccl" || (job.under_slurm && !job.options.share_gpus);
  return Finding{
      refused ? error : warning, "shared_gpu",
      fmt::format("{} ranks share {} GPU(s), which rules out NCCL", host.ranks, host.gpus.size()),
      "Start one rank for each GPU, and let every rank see them all"};
}

std::optional<Finding> check_gpu_use(const JobFacts& job, const Host& host) {
  if (!uses_gpus(job) || host.most_visible_gpus <= std::ssize(host.gpus)) return std::nullopt;
  return Finding{
      warning, "unused_gpus",
      fmt::format("only {} of {} GPUs would be used", host.gpus.size(), host.most_visible_gpus),
      fmt::format("Start {} ranks on each such host", host.most_visible_gpus)};
}

std::optional<Finding> check_gpu_peers(const JobFacts& job, const Host& host) {
  if (!uses_gpus(job) || host.most_visible_gpus >= std::ssize(host.gpus)) return std::nullopt;
  return Finding{warning, "hidden_gpus",
                 fmt::format("each rank sees only {} of the {} GPUs in use, which can break NCCL's "
                             "direct transfers",
                             host.most_visible_gpus, host.gpus.size()),
                 "Ask Slurm for `--gpus-per-node`, not `--gpus-per-task`"};
}

std::optional<Finding> check_precision(const JobFacts& job, const Host& host) {
  if (!uses_gpus(job) || job.options.precision != "bf16" || !host.gpu_without_bf16) {
    return std::nullopt;
  }
  return Finding{error, "no_bf16", fmt::format("the {} has no bf16", *host.gpu_without_bf16),
                 "Set train.precision=auto"};
}

// The first host that fails speaks for all.
std::optional<Finding> on_any_host(Check check, const JobFacts& job,
                                   const std::vector<Host>& hosts) {
  std::optional<Finding> first;
  std::string place;
  int others = 0;
  for (const Host& host : hosts) {
    std::optional<Finding> finding = check(job, host);
    if (!finding) continue;
    if (first) {
      ++others;
    } else {
      first = std::move(finding);
      place = host.name;
    }
  }
  if (others > 0) place += fmt::format(" (and alike on {} more)", others);
  if (first) first->problem = fmt::format("On {}, {}", place, first->problem);
  return first;
}

void check_versions(const std::vector<RankFacts>& ranks, std::vector<Finding>& findings) {
  std::set<std::string> parts;
  for (const RankFacts& rank : ranks) {
    for (const auto& entry : rank.versions) parts.insert(entry.first);
  }
  for (const std::string& part : parts) {
    const auto version = [&](const RankFacts& rank) {
      return rank.versions.contains(part) ? rank.versions.at(part) : "absent";
    };
    const auto odd = std::ranges::find_if(
        ranks, [&](const RankFacts& rank) { return version(rank) != version(ranks.front()); });
    if (odd == ranks.end()) continue;
    // These decide what the ranks say to each other.
    const bool must_agree = part == "magnet" || part == "NCCL";
    findings.push_back({must_agree ? error : warning, "mixed_versions",
                        fmt::format("{} is {} on rank 0 ({}), but {} on rank {} ({})", part,
                                    version(ranks.front()), ranks.front().host, version(*odd),
                                    odd - ranks.begin(), odd->host),
                        "Run one build with the same modules on every host"});
  }
}

}  // namespace

std::vector<Finding> diagnose(const JobFacts& job) {
  if (job.launched_tasks > 1 && job.ranks.size() == 1) {
    // All else would describe a job of one rank, which nobody meant to start.
    return {{error, "unconnected_tasks",
             fmt::format("{} tasks were started, but they cannot find each other through MPI",
                         job.launched_tasks),
             "Use `srun --mpi=pmix`, or the mpirun of the MPI that magnet was built with"}};
  }
  std::vector<Finding> findings;
  if (requires_gpus(job.options) && declines_gpus(job.options)) {
    findings.push_back({error, "contrary_settings",
                        "cuda and nccl go with neither device cpu nor precision fp64",
                        "Leave train.device and train.backend at auto"});
  }
  if (job.exchange && !job.exchange->correct) {
    findings.push_back({error, "wrong_sum", "The all-reduce gave a wrong sum",
                        "Do not train here. Try another train.backend, and tell the site's staff"});
  }
  check_versions(job.ranks, findings);
  const std::vector<Host> hosts = group_by_host(job.ranks);
  for (const Check check : {check_binding, check_threads, check_gpus_are_seen, check_gpu_sharing,
                            check_gpu_use, check_gpu_peers, check_precision}) {
    if (auto finding = on_any_host(check, job, hosts)) findings.push_back(std::move(*finding));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

bool can_run(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, error, &Finding::severity) == 0;
}

bool uses_gpus(const JobFacts& job) {
  return !declines_gpus(job.options) &&
         std::ranges::count(job.ranks, 0, &RankFacts::visible_gpus) == 0;
}

}  // namespace magnet::doctor
