#include "base/filter.h"

#include <gtest/gtest.h>

namespace magnet {
namespace {

FilterResult run_shell(const std::string& script) {
  return run_filter({"sh", "-c", script}, "", {0.3, size_t{1} << 30, 1000});
}

TEST(Filter, WorkAndSleepAreBothLimited) {
  EXPECT_EQ(run_shell("while :; do :; done").passed_limit, "more than 0.3 s");
  EXPECT_EQ(run_shell("exec sleep 30").passed_limit, "more than 0.3 s");
}

TEST(Filter, TimeSpentSuspendedDoesNotCount) {
  const FilterResult result = run_shell("(sleep 1; kill -CONT $$) & kill -STOP $$; echo done");
  EXPECT_EQ(result.passed_limit, "");
  EXPECT_EQ(result.output, "done\n");
}

TEST(Filter, AProgramCanOpenANamelessFile) {
  const NamelessFile file("content");
  EXPECT_EQ(run_shell("exec cat " + file.path()).output, "content");
}

}  // namespace
}  // namespace magnet
