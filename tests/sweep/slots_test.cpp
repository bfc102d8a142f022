#include "sweep/slots.h"

#include <gtest/gtest.h>

#include <csignal>

#include "base/error.h"
#include "support/temporary_folder.h"
#include "sweep/plans.h"
#include "sweep/trial.h"

namespace magnet::sweep {
namespace {

using Words = std::vector<std::string>;

Words variable(const std::vector<Command>& slots, const std::string& name) {
  Words values(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) values[i] = slots[i].environment.at(name);
  return values;
}

TEST(Launcher, IsSplitAtBlanksOutsideQuotesAndNeverExpanded) {
  EXPECT_EQ(split_words(R"( mpirun  --hostfile='/a b/h' "it's" c\ d '' $(x);*)"),
            (Words{"mpirun", "--hostfile=/a b/h", "it's", "c d", "", "$(x);*"}));
  EXPECT_THROW(split_words("srun 'a"), InputError);
}

TEST(Slots, ShareOutTheCoresAmongNoMoreSlotsThanTrials) {
  const Machine machine{"magnet", 8, 0, {}};
  EXPECT_EQ(variable(local_slots(blank_plan(20), machine, 0), "OMP_NUM_THREADS"), Words(8, "1"));
  EXPECT_EQ(variable(local_slots(blank_plan(2), machine, 0), "OMP_NUM_THREADS"), Words(2, "4"));
  EXPECT_EQ(variable(local_slots(blank_plan(20), machine, 3), "OMP_NUM_THREADS"), Words(3, "2"));

  Plan threaded = blank_plan(20);
  threaded.base.push_back({"train.threads", "4", ""});
  EXPECT_EQ(local_slots(threaded, machine, 0).size(), 2);
}

TEST(Slots, DealOutOnlyTheGpusThatTheUserLeftVisible) {
  const TemporaryFolder build;
  build.write("mpiexec.path", "/a b/mpiexec\n");
  const Machine machine{build.path() / "magnet", 16, 4, {{"CUDA_VISIBLE_DEVICES", "2,3,GPU-x,7"}}};
  Plan plan = blank_plan(20);
  EXPECT_EQ(variable(local_slots(plan, machine, 5), "CUDA_VISIBLE_DEVICES"),
            (Words{"2", "3", "GPU-x", "7", "2"}));

  plan.ranks = 2;
  const std::vector<Command> slots = local_slots(plan, machine, 0);
  EXPECT_EQ(variable(slots, "CUDA_VISIBLE_DEVICES"), (Words{"2,3", "GPU-x,7"}));
  EXPECT_EQ(slots[0].words, (Words{"/a b/mpiexec", "-n", "2", machine.program}));
}

TEST(Slots, DoNotPassTheSweepsOwnRankToItsTrials) {
  const Machine machine{"magnet", 1, 0, {{"PMIX_RANK", "0"}, {"HOME", "/h"}}};
  EXPECT_EQ(whole_slot(machine, 1, {}).environment, (Environment{{"HOME", "/h"}}));
}

TEST(Failure, IsExplainedByTheTrainersErrorOrElseByHowItEnded) {
  EXPECT_EQ(explain_failure(1, "step 1\nmagnet: rank 1: disk full\nmagnet: later\nmpirun: bye\n"),
            "rank 1: disk full");
  EXPECT_EQ(explain_failure(kKilledBySignal + SIGKILL, "step 1\n"),
            "ended by signal 9 (Killed), perhaps for want of memory");
  EXPECT_EQ(explain_failure(3, "srun: error: no nodes\n-----\n\n"),
            "exit status 3: srun: error: no nodes");
}

}  // namespace
}  // namespace magnet::sweep
