#include "doctor/diagnosis.h"

#include <gtest/gtest.h>

#include <numeric>

#include "doctor/report.h"

namespace magnet::doctor {
namespace {

using Words = std::vector<std::string>;

// Hosts of eight cores, whose ranks are unbound and see all GPUs.
JobFacts job_of(int hosts, int ranks_each, int gpus_each = 0) {
  JobFacts job;
  job.launched_tasks = hosts * ranks_each;
  for (int number = 0; number < job.launched_tasks; ++number) {
    RankFacts& rank = job.ranks.emplace_back();
    const int host = number / ranks_each;
    rank.host = "node" + std::to_string(host);
    rank.local_rank = number % ranks_each;
    rank.job_cores = 8;
    rank.cores.resize(8);
    std::iota(rank.cores.begin(), rank.cores.end(), 0);
    rank.threads = std::max(1, 8 / ranks_each);
    rank.versions = {{"magnet", "1.0"}, {"HDF5", "1.14"}};
    if (gpus_each == 0) continue;
    rank.cuda_build = rank.gpu_has_bf16 = true;
    rank.job_gpus = rank.visible_gpus = gpus_each;
    rank.gpu_identity = host * gpus_each + rank.local_rank % gpus_each;
  }
  return job;
}

// An error's name ends in "!".
Words names(const JobFacts& job) {
  Words found;
  for (const Finding& finding : diagnose(job)) {
    found.push_back(finding.name + (finding.severity == Severity::error ? "!" : ""));
  }
  return found;
}

TEST(Diagnosis, FindsNothingInWellPlacedJobs) {
  for (const JobFacts& job : {job_of(1, 1), job_of(2, 8), job_of(1, 1, 1), job_of(2, 4, 4)}) {
    EXPECT_EQ(names(job), Words{});
  }
}

TEST(Diagnosis, ObjectsToBindingOnlyIfItLeavesCoresIdle) {
  const auto bound = [](JobFacts job) {
    for (RankFacts& rank : job.ranks) {
      rank.cores = {rank.local_rank};
      rank.threads = 1;
    }
    return job;
  };
  EXPECT_EQ(names(bound(job_of(1, 8))), Words{});
  const std::vector<Finding> findings = diagnose(bound(job_of(3, 2)));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].problem,
            "On node0 (and alike on 2 more), 2 rank(s) are bound to 2 of the job's 8 cores, and "
            "the rest idle");
  EXPECT_TRUE(can_run(findings));
}

TEST(Diagnosis, CountsThreadsAgainstTheHostsCoresAndEachRanksOwn) {
  EXPECT_EQ(names(job_of(1, 9)), Words{"too_many_threads"});
  JobFacts job = job_of(1, 2);
  job.ranks[1].cores = {0};
  EXPECT_EQ(names(job), Words{"too_many_threads"});
}

TEST(Diagnosis, LetsRanksShareAGpuUnlessNcclIsDemanded) {
  JobFacts job = job_of(1, 4, 2);
  EXPECT_EQ(names(job), Words{"shared_gpu"});
  job.options.backend = "nccl";
  EXPECT_EQ(names(job), Words{"shared_gpu!"});
}

TEST(Diagnosis, LetsRanksOfASlurmJobShareAGpuOnlyIfAsked) {
  JobFacts job = job_of(1, 4, 2);
  job.under_slurm = true;
  EXPECT_EQ(names(job), Words{"shared_gpu!"});
  job.options.share_gpus = true;
  EXPECT_EQ(names(job), Words{"shared_gpu"});
}

TEST(Diagnosis, FindsUnusedGpusUnlessTheCpuWasChosen) {
  JobFacts job = job_of(1, 2, 4);
  EXPECT_EQ(names(job), Words{"unused_gpus"});
  job.options.device = "cpu";
  EXPECT_EQ(names(job), Words{});
}

TEST(Diagnosis, FindsGpusHiddenFromTheirPeers) {
  JobFacts job = job_of(1, 4, 4);
  for (RankFacts& rank : job.ranks) rank.visible_gpus = 1;
  EXPECT_EQ(names(job), Words{"hidden_gpus"});
}

TEST(Diagnosis, FindsARankWithoutAGpu) {
  JobFacts job = job_of(2, 1, 1);
  job.ranks[1].visible_gpus = 0;
  EXPECT_EQ(names(job), Words{"no_gpu"});
  job.options.device = "cuda";
  EXPECT_EQ(names(job), Words{"no_gpu!"});
}

TEST(Diagnosis, FindsACpuBuildWhereGpusArePresentOrDemanded) {
  JobFacts present = job_of(1, 1);
  present.ranks[0].job_gpus = 2;
  EXPECT_EQ(names(present), Words{"cpu_build"});
  JobFacts demanded = job_of(1, 1);
  demanded.options.backend = "nccl";
  EXPECT_EQ(names(demanded), Words{"cpu_build!"});
}

TEST(Diagnosis, RefusesSettingsThatTheDevicesCannotMeet) {
  JobFacts job = job_of(1, 1, 1);
  job.ranks[0].gpu_has_bf16 = false;
  job.options.precision = "bf16";
  EXPECT_EQ(names(job), Words{"no_bf16!"});
  job.options.precision = "fp64";
  job.options.device = "cuda";
  EXPECT_EQ(names(job), Words{"contrary_settings!"});
}

TEST(Diagnosis, SaysNothingElseOfTasksThatHaveNotFoundEachOther) {
  JobFacts job = job_of(1, 1, 4);
  job.launched_tasks = 4;
  EXPECT_EQ(names(job), Words{"unconnected_tasks!"});
}

TEST(Diagnosis, NamesTheRankWithAnotherVersionAndPutsErrorsFirst) {
  JobFacts job = job_of(2, 2);
  job.ranks[2].versions["HDF5"] = "1.10";
  job.ranks[3].versions["magnet"] = "0.9";
  EXPECT_EQ(names(job), (Words{"mixed_versions!", "mixed_versions"}));
  EXPECT_EQ(diagnose(job)[0].problem, "magnet is 1.0 on rank 0 (node0), but 0.9 on rank 3 (node1)");
}

TEST(Diagnosis, StopsAJobWhoseSumIsWrong) {
  JobFacts job = job_of(1, 2);
  job.exchange.emplace().correct = false;
  EXPECT_FALSE(can_run(diagnose(job)));
}

TEST(Report, WritesCoresAsRanges) {
  EXPECT_EQ(format_cores({0, 1, 2, 5, 8, 9}), "0-2,5,8-9");
}

}  // namespace
}  // namespace magnet::doctor
