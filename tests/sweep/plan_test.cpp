#include "sweep/plan.h"

#include <gtest/gtest.h>

#include <set>

#include "base/error.h"
#include "support/temporary_folder.h"
#include "sweep/folder.h"
#include "train/config.h"

namespace magnet::sweep {
namespace {

using Words = std::vector<std::string>;

Plan plan_of(const std::string& yaml, Words overrides = {}) {
  const TemporaryFolder folder;
  folder.write("configs/base.yaml", "model: {width: 8, heads: 3}\ntrain: {batch_size: 5}\n");
  overrides.insert(overrides.begin(), {"data=data", "out=out"});
  return make_plan(read_sweep_file(folder.write("sweeps/sweep.yaml", yaml)),
                   parse_overrides(overrides));
}

Words descriptions(const Plan& plan) {
  Words texts(plan.candidates.size());
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = plan.describe(i);
  return texts;
}

template <class Action>
void expect_refusal(Action action, const std::string& words) {
  try {
    action();
    ADD_FAILURE() << "no error with: " << words;
  } catch (const InputError& error) {
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
  }
}

TEST(Plan, CrossesVariantsWithTheGridAndTheSeeds) {
  const Plan plan = plan_of(R"(
variants:
  full:
  small: {model: {width: 8}, model.heads: 1}
grid:
  model.views: [ast, [cfg, dfg]]
seeds: [5, 6, 7])");
  EXPECT_EQ(descriptions(plan),
            (Words{"full: model.views=ast", "full: model.views=[cfg,dfg]",
                   "small: model.width=8 model.heads=1 model.views=ast",
                   "small: model.width=8 model.heads=1 model.views=[cfg,dfg]"}));
  EXPECT_EQ(plan.trials(), 12);
  EXPECT_EQ(plan.seed_of(4), 6);
}

TEST(Plan, LetsTheSpaceOverrideTheCommandLineWhichOverridesSetAndTheBase) {
  const Plan plan = plan_of(R"(
set: {model.heads: 4, train.batch_size: 6, model.dropout: 0.1}
base: ../configs/base.yaml
variants: {dry: {model.dropout: 0}})",
                            {"train.batch_size=7", "model.dropout=0.2"});
  const nlohmann::json values = TrainConfig(plan.settings(0, 0)).schema.values();
  EXPECT_EQ(values["model.width"], 8);
  EXPECT_EQ(values["model.heads"], 4);
  EXPECT_EQ(values["train.batch_size"], 7);
  EXPECT_EQ(values["model.dropout"], 0);
}

TEST(Plan, ScoresTheTestSplitOnlyAtTheLastRung) {
  const Plan plan = plan_of("halving: {rungs: [10, 30]}");
  const TrainConfig first(plan.settings(0, 0));
  const TrainConfig last(plan.settings(0, 1));
  EXPECT_EQ(first.loop.max_steps, 10);
  EXPECT_EQ(first.validation.final_splits, Words{});
  EXPECT_EQ(last.loop.max_steps, 30);
  EXPECT_EQ(last.validation.final_splits, Words{"test"});
}

TEST(Plan, DrawsEachDistributionOverItsWholeRange) {
  const Plan plan = plan_of(R"(
samples: 2000
random:
  a.log: {log_uniform: [1e-4, 1]}
  a.flat: {uniform: [-1, 3]}
  a.whole: {int_uniform: [1, 4]}
  a.choice: {choice: [1, 2, 3, 4]}
  a.large: {int_log_uniform: [10, 999]})");
  const auto share = [&](size_t key, double low, double high) {
    return std::ranges::count_if(plan.candidates,
                                 [&](const Candidate& candidate) {
                                   const double value = std::stod(candidate.settings[key].value);
                                   return low <= value && value <= high;
                                 }) /
           2000.0;
  };
  EXPECT_EQ(share(0, 1e-4, 1), 1);
  EXPECT_NEAR(share(0, 1e-4, 1e-3), 0.25, 0.04);
  EXPECT_EQ(share(1, -1, 3), 1);
  EXPECT_NEAR(share(1, -1, 0), 0.25, 0.04);
  for (const double value : {1, 2, 3, 4}) {
    EXPECT_NEAR(share(2, value, value), 0.25, 0.04);
    EXPECT_NEAR(share(3, value, value), 0.25, 0.04);
  }
  EXPECT_NEAR(share(4, 10, 99), 0.5, 0.04);
}

TEST(Plan, DrawsDistinctSamplesThatFollowTheSampleSeed) {
  const std::string yaml = "samples: 6\nrandom: {model.width: {int_uniform: [1, 6]}}\n";
  const Words drawn = descriptions(plan_of(yaml));
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 6);
  EXPECT_EQ(descriptions(plan_of(yaml)), drawn);
  EXPECT_NE(descriptions(plan_of(yaml + "sample_seed: 2")), drawn);
}

TEST(Plan, RefusesAFaultyFileWithTheLineAndTheRemedy) {
  const std::string one = "samples: 1\nrandom: {a.b: ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ranks: 1\nseed: [1]", "sweep.yaml:2: unknown key 'seed'; did you mean 'seeds'?"},
      {"halving: {rung: [1, 2]}", "did you mean 'halving.rungs'?"},
      {one + "{loguniform: [1, 2]}}", "did you mean 'log_uniform'?"},
      {one + "{log_uniform: [0, 2]}}", "above 0"},
      {one + "{uniform: [2, 1]}}", "low below high"},
      {one + "{uniform: [1, 2, 3]}}", "[low, high]"},
      {one + "{int_uniform: [1, 2.5]}}", "whole number"},
      {one + "[1, 2]}", "one distribution"},
      {"samples: 3\nrandom: {a.b: {choice: [x, y]}}", "only 2 different"},
      {"samples: 3", "need each other"},
      {"random: {a.b: {choice: [x]}}", "need each other"},
      {"model.width: 3", "under set, grid or random"},
      {"grid: {model.width: 3}", "a list of one or more"},
      {"grid: {model.width: []}", "a list of one or more"},
      {"grid: {model.width: [3, 3]}", "without repeats"},
      {"grid: {model.views: &a [*a]}", "a list of words"},
      {"grid:\n  model.width: [3]\n  model: {width: [4]}",
       ":3: model.width is already set on line 2"},
      {"grid: {a.b: [1]}\nvariants: {v: {a.b: 2}}", "only one of"},
      {"grid: {seed: [1, 2]}", "under `seeds`"},
      {"grid: {out: [a, b]}", "chooses each trial's `out`"},
      {"grid: {train.max_steps: [1]}\nhalving: {rungs: [1, 2]}", "already sets train.max_steps"},
      {"seeds: [1, 1]", "without repeats"},
      {"halving: {rungs: [20, 10]}", "rising"},
      {"halving: {rungs: [10, 20], factor: 1}", "from 2"},
      {"base: base.yaml", "from the sweep file's folder"},
      {"grid: [", "sweep.yaml:1: "},
      {"- 1", "`key: value` lines"},
      {"", "one YAML document"},
      {"samples: 2000000000\nrandom: {a.b: {uniform: [0, 1]}}", "the limit is 10000"},
  };
  for (const auto& fault : cases) expect_refusal([&] { plan_of(fault.first); }, fault.second);
}

TEST(Plan, RefusesAGridWhoseSizeOverflowsAnInteger) {
  std::string yaml = "grid:\n";
  for (int key = 0; key < 64; ++key) yaml += fmt::format("  a.k{}: [1, 2]\n", key);
  expect_refusal([&] { plan_of(yaml); }, "the limit is 10000");
}

class StoredPlan : public testing::Test {
 protected:
  Plan adopt(const std::string& yaml, const Words& overrides = {}) const {
    Plan plan = plan_of(yaml + "\nseeds: [1]", overrides);
    for (Candidate& candidate : plan.candidates) candidate.values.resize(plan.keys.size());
    return SweepFolder({{"out", out.path(), ""}}).adopt(plan);
  }

  TemporaryFolder out;
};

TEST_F(StoredPlan, SurvivesNewLayoutMovedDataAndOtherDevices) {
  const Plan first = adopt("grid: {model.width: [8, 16]}");
  const Plan second = adopt("# again\ngrid:\n  model:\n    width:\n    - 8\n    - 16",
                            {"data=moved", "train.threads=3"});
  EXPECT_EQ(descriptions(second), descriptions(first));
  EXPECT_EQ(TrainConfig(second.settings(0, 0)).data, "moved");
}

TEST_F(StoredPlan, RefusesAChangeWithTheDifference) {
  const std::string yaml = "grid: {model.width: [8, 16]}";
  adopt(yaml);
  expect_refusal([&] { adopt("grid: {model.width: [8, 32]}"); },
                 "grid.model.width was [8, 16] and is now [8, 32]");
  expect_refusal([&] { adopt(yaml, {"loss.name=mse"}); }, "loss.name was not set and is now mse");
}

TEST_F(StoredPlan, RefusesANewerFormatAndADamagedFile) {
  out.write("plan.json", R"({"format": 2})");
  expect_refusal([&] { adopt(""); }, "has format 2");
  out.write("plan.json", R"({"format": 1, "ba)");
  expect_refusal([&] { adopt(""); }, "is damaged");
}

TEST_F(StoredPlan, NeverOverwritesAUsersFiles) {
  out.write("results.csv", "mine");
  expect_refusal([&] { adopt(""); }, "results.csv is not from a sweep");
}

}  // namespace
}  // namespace magnet::sweep
