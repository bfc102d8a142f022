#include "sweep/results.h"

#include <gtest/gtest.h>

#include "base/csv.h"
#include "support/temporary_folder.h"
#include "sweep/plans.h"

namespace magnet::sweep {
namespace {

using Json = nlohmann::ordered_json;

TEST(Csv, KeepsTextAsTextAndNumbersAsNumbers) {
  EXPECT_EQ(csv_line({"=1+1", "@a", " -x", "+", -0.5, "a-b", nullptr, true}),
            "'=1+1,'@a,' -x,'+,-0.5,a-b,,true\n");
  EXPECT_EQ(csv_line({"say \"hi\"", "a\nb", "a;=1", Json::array({"ast", "cfg"})}),
            "\"say \"\"hi\"\"\",\"a\nb\",\"a;=1\",\"ast,cfg\"\n");
}

TEST(Results, ListTrialsBestFirstWithFailuresLast) {
  Plan plan = blank_plan(3, {7}, {{10, 20}, 3});
  plan.keys = {"model.width"};
  for (size_t i = 0; i < 3; ++i) plan.candidates[i].values = {8 << i};
  const Results results(plan,
                        {failed_after({}, "too wide, sorry"), scored({0.5}), scored({0.75, 0.25})});
  EXPECT_EQ(results.trials_csv(),
            "trial,candidate,variant,seed,status,rung,steps,valid_f1,valid_loss,best_step,seconds,"
            "run,reason,model.width\n"
            "2,2,,7,done,2,20,0.25,0.0,0,0.0,trials/0002,,32\n"
            "1,1,,7,stopped,1,10,0.5,0.0,0,0.0,trials/0001,,16\n"
            "0,0,,7,failed,0,,,,,,trials/0000,\"too wide, sorry\",8\n");
}

TEST(Results, CallATrialPausedWhileItMayStillBePromoted) {
  const Plan plan = blank_plan(3, {1}, {{10, 20}, 3});
  History history = {scored({0.5}), {}, {}};
  history[1].rungs_started = 1;
  const Json json = Results(plan, history).to_json();
  EXPECT_EQ(json["finished"], false);
  EXPECT_EQ(json["status"].dump(),
            R"({"done":0,"stopped":0,"failed":0,"paused":1,"started":1,"pending":1})");
}

TEST(Journal, ShowsOneWorkerWhatAnotherHasRecorded) {
  const TemporaryFolder folder;
  const Plan plan = blank_plan(3, {1}, {{10, 20}, 2});
  Journal reader(folder.path(), plan);
  EXPECT_EQ(reader.read(), History(3));

  const Journal writer(folder.path(), plan);
  writer.record_score({0, 0}, {.figure = 1.0 / 3});
  writer.record_start({0, 1});
  writer.record_failure({0, 1}, "no");
  writer.record_score({2, 0}, {.figure = 0.5});
  folder.write("0001-1.scored.partial", "{");
  EXPECT_EQ(reader.read(), (History{failed_after({1.0 / 3}), {}, scored({0.5})}));

  reader.forget_failures();
  EXPECT_EQ(due_jobs(plan, reader.read()).front(), (Job{0, 1}));
}

}  // namespace
}  // namespace magnet::sweep
