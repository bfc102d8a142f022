#include "sweep/runner.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/lease.h"
#include "support/temporary_folder.h"
#include "sweep/journal.h"
#include "sweep/plans.h"

namespace magnet::sweep {
namespace {

class Worker : public testing::Test {
 protected:
  // Returns the number of rungs that each trial has then finished.
  std::vector<size_t> work() const {
    // $1 is the trial's config.
    const Command trainer{
        {"/bin/sh", "-c",
         R"(echo '{"best": true, "f1": 1, "loss": 0, "step": 1}' >"${1%/*}/validation.jsonl")"},
        {},
        SIGKILL};
    EXPECT_TRUE(run_trials(plan, folder, {trainer}, Until::nothing_due));
    const History history = Journal(folder.journal(), plan).read();
    return {history[0].scores.size(), history[1].scores.size()};
  }

  static constexpr double kSilenceSeconds = 1;
  TemporaryFolder out;
  SweepFolder folder{{{"out", out.path(), ""}}};
  Plan plan = folder.adopt(blank_plan(2));
};

TEST_F(Worker, LeavesATrialToItsLivingHolder) {
  Lease holder(folder.claim(0));
  ASSERT_TRUE(holder.try_acquire());
  EXPECT_EQ(work(), (std::vector<size_t>{0, 1}));
}

// A stopped process looks like one that was killed on another machine: it is merely silent.
TEST_F(Worker, TakesOverFromASilentHolderBeforeItLeaves) {
  const pid_t holder = ::fork();
  ASSERT_GE(holder, 0);
  if (holder == 0) {
    Lease lease(folder.claim(0), kSilenceSeconds);
    if (lease.try_acquire()) ::raise(SIGSTOP);
    ::_exit(1);
  }
  int status = 0;
  ::waitpid(holder, &status, WUNTRACED);
  ASSERT_TRUE(WIFSTOPPED(status));

  EXPECT_EQ(work(), (std::vector<size_t>{1, 1}));
  ::kill(holder, SIGKILL);
  ::waitpid(holder, nullptr, 0);
}

}  // namespace
}  // namespace magnet::sweep
