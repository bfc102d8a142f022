#include "sweep/halving.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "sweep/plans.h"

namespace magnet::sweep {
namespace {

using Jobs = std::vector<Job>;

const Halving kTwoRungs{{10, 20}, 2};

TEST(Halving, PromotesWithoutWaitingForTheRestAndRunsThatFirst) {
  const History history = {scored({0.5}), scored({0.7}), {}, {}};
  EXPECT_EQ(due_jobs(blank_plan(4, {1}, kTwoRungs), history), (Jobs{{1, 1}, {2, 0}, {3, 0}}));
}

TEST(Halving, RoundsTheShareUpOnlyWhenNoMoreCanArrive) {
  const Plan plan = blank_plan(2, {1}, {{10, 20}, 3});
  EXPECT_EQ(due_jobs(plan, {scored({0.5}), {}}), (Jobs{{1, 0}}));
  EXPECT_EQ(due_jobs(plan, {scored({0.5}), scored({0.4})}), (Jobs{{0, 1}}));
}

TEST(Halving, JudgesACandidateByTheMeanOfAllItsSeeds) {
  const Plan plan = blank_plan(2, {1, 2}, kTwoRungs);
  History history = {scored({0.9}), {}, scored({0.6}), scored({0.6})};
  EXPECT_EQ(due_jobs(plan, history), (Jobs{{1, 0}}));
  history[1] = scored({0.1});
  EXPECT_EQ(due_jobs(plan, history), (Jobs{{2, 1}, {3, 1}}));
}

TEST(Halving, KeepsAPromotionThatHasBegunWhenABetterCandidateArrives) {
  const Plan plan = blank_plan(2, {1, 2}, kTwoRungs);
  History history = {scored({0.1}), scored({0.1}), scored({0.9}), scored({0.9})};
  history[0].rungs_started = 2;
  EXPECT_EQ(due_jobs(plan, history), (Jobs{{0, 1}, {1, 1}, {2, 1}, {3, 1}}));
}

TEST(Halving, GoesOnWithTheSeedsThatHaveNotFailed) {
  const History history = {failed_after({}), scored({0.9}), scored({0.5}), failed_after({})};
  EXPECT_EQ(due_jobs(blank_plan(2, {1, 2}, kTwoRungs), history), (Jobs{{1, 1}}));
}

TEST(Halving, PrefersAllSeedsToOneLuckySurvivor) {
  const History history = {failed_after({}), scored({0.9}), scored({0.5}), scored({0.5})};
  EXPECT_EQ(due_jobs(blank_plan(2, {1, 2}, kTwoRungs), history), (Jobs{{2, 1}, {3, 1}}));
}

TEST(Halving, GivesAFailedCandidatesPlaceToTheNextBest) {
  const History history = {failed_after({0.9}), scored({0.5})};
  EXPECT_EQ(due_jobs(blank_plan(2, {1}, kTwoRungs), history), (Jobs{{1, 1}}));
}

TEST(Halving, TakesTheBestToTheTopInAnyOrderOfEventsAndSavesMostOfTheWork) {
  constexpr size_t kCandidates = 27;
  const Plan plan = blank_plan(kCandidates, {1, 2}, {{1, 3, 9, 27}, 3});
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    std::vector<double> quality(kCandidates);
    for (double& value : quality) value = random.fraction();
    History history(plan.trials());
    int jobs_run = 0;
    for (Jobs due; !(due = due_jobs(plan, history)).empty();) {
      const Job job = due[random.below(std::min<size_t>(due.size(), 8))];
      TrialHistory& trial = history[job.trial];
      if (std::exchange(trial.rungs_started, job.rung + 1) == job.rung) continue;
      trial.scores.push_back({.figure = quality[plan.candidate_of(job.trial)]});
      ++jobs_run;
    }
    const Standing winner = leaderboard(plan, history).front();
    EXPECT_EQ(quality[winner.candidate], std::ranges::max(quality));
    EXPECT_EQ(winner.rung, 3);
    EXPECT_EQ(winner.seeds, 2);
    EXPECT_GE(jobs_run, 2 * (27 + 9 + 3 + 1));
    EXPECT_LT(jobs_run, 2 * 27 * 3);
  }
}

TEST(Leaderboard, RanksByRungThenF1ThenLossAndLeavesOutWhatFailed) {
  History history = {scored({0.9}), scored({0.5, 0.6}), scored({0.9}), failed_after({1.0}), {}};
  history[0].scores[0].loss = 0.3;
  std::vector<size_t> order;
  for (const Standing& one : leaderboard(blank_plan(5, {1}, kTwoRungs), history)) {
    order.push_back(one.candidate);
  }
  EXPECT_EQ(order, (std::vector<size_t>{1, 2, 0}));
}

TEST(Leaderboard, GivesTheMeanAndTheSampleDeviationOverSeeds) {
  const History history = {scored({0.5}), scored({0.7}), scored({0.9}), scored({0.1}), {}, {}};
  const auto standings = leaderboard(blank_plan(2, {1, 2, 3}), history);
  EXPECT_DOUBLE_EQ(standings[0].mean_figure, 0.7);
  EXPECT_NEAR(standings[0].spread.value(), 0.2, 1e-12);
  EXPECT_EQ(standings[1].seeds, 1);
  EXPECT_FALSE(standings[1].spread);
}

}  // namespace
}  // namespace magnet::sweep
