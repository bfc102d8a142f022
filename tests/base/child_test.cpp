#include "base/child.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <thread>

#include "base/error.h"

namespace magnet {
namespace {

const Child::Streams kOwnStreams{stdin, stdout, stderr};

TEST(Child, HasTheGivenEnvironmentAndTheStatusThatAShellReports) {
  const Command exits{{"sh", "-c", "exit $STATUS"}, {{"STATUS", "7"}}};
  EXPECT_EQ(Child(exits, kOwnStreams, Child::Group::parents).wait(), 7);
  const Command dies{{"sh", "-c", "kill -TERM $$"}, {}};
  EXPECT_EQ(Child(dies, kOwnStreams, Child::Group::parents).wait(), kKilledBySignal + SIGTERM);
}

TEST(Child, AMissingProgramIsTheUsersMistake) {
  EXPECT_THROW(Child({{"no-such-program"}, {}}, kOwnStreams, Child::Group::own), InputError);
}

TEST(Child, JoinsTheParentsGroupOnlyIfAsked) {
  const Command sleeps{{"sleep", "60"}, {}};
  const Child joined(sleeps, kOwnStreams, Child::Group::parents);
  const Child apart(sleeps, kOwnStreams, Child::Group::own);
  EXPECT_EQ(::getpgid(joined.pid()), ::getpgid(0));
  EXPECT_EQ(::getpgid(apart.pid()), apart.pid());
}

TEST(Child, EndsWithTheThreadThatMadeIt) {
  std::optional<Child> child;
  std::thread([&] {
    child.emplace(Command{{"sleep", "60"}, {}, SIGTERM}, kOwnStreams, Child::Group::own);
    EXPECT_FALSE(child->poll());
  }).join();
  EXPECT_EQ(child->wait(), kKilledBySignal + SIGTERM);
}

}  // namespace
}  // namespace magnet
