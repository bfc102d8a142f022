#include "dist/watchdog.h"

#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <optional>

#include "base/process.h"
#include "ranks.h"
#include "support/temporary_folder.h"

namespace magnet {
namespace {

constexpr double kTimeout = 2;

class Watched : public testing::Test {
 protected:
  void SetUp() override {
    host->broadcast(shared.data(), shared.size(), 0);
    watchdog.emplace(*host, kTimeout, faults.handler());
    ASSERT_TRUE(watchdog->watch_peers(shared + "/ranks-").empty());  // one host needs no folder
  }

  void TearDown() override {
    host->barrier();
    watchdog.reset();
    host->barrier();
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }

  TemporaryFolder folder;
  std::string shared = folder.path();  // the first rank's
  FaultRecorder faults;
  std::optional<Watchdog> watchdog;
};

TEST_F(Watched, RanksMayWaitBeyondTheTimeoutForOneThatWorks) {
  if (host->rank() == 1) {
    const LongWork scoring;
    for (const Stopwatch worked; worked.seconds() < 2 * kTimeout;) std::this_thread::yield();
  }
  host->barrier();
  EXPECT_FALSE(faults.any());
}

TEST_F(Watched, ARankThatIsBlockedInLongWorkIsNamed) {
  // Opening a pipe blocks until its other end is opened.
  const std::string pipe = shared + "/pipe";
  if (host->rank() == 0) ::mkfifo(pipe.c_str(), 0600);
  host->barrier();
  if (host->rank() == 1) {
    const LongWork scoring;
    const std::ifstream blocked(pipe);
  } else if (host->rank() == 0) {
    const Waiting waiting;
    EXPECT_TRUE(contains(faults.await(), "rank 1 on " + host_name() + " has stalled"));
    const std::ofstream releases(pipe);
    std::filesystem::remove(pipe);
  }
}

TEST_F(Watched, ASilentRankIsNamedWhileTheOthersStillWork) {
  if (host->rank() == 1) watchdog.reset();
  if (host->rank() != 0) return;
  while (!faults.any()) note_progress();
  EXPECT_TRUE(contains(faults.await(), "rank 1"));
  EXPECT_TRUE(contains(faults.await(), "is silent"));
}

TEST_F(Watched, WhenAllWaitTheNetworkIsBlamed) {
  const Waiting as_in_a_collective;
  EXPECT_TRUE(contains(faults.await(), "network link"));
}

// A signal cannot be taken back, so this is the program's only one.
TEST(Stop, OneRanksSignalEndsInterruptibleWorkOnAllAndNoOtherWork) {
  catch_stop_signals();
  const auto work = [] {
    stop_if_signalled();
    return all_gather(*host, 7).back();
  };
  EXPECT_EQ(interruptibly(*host, work), 7);
  if (host->rank() == 1) std::raise(SIGUSR1);
  EXPECT_EQ(work(), 7);
  EXPECT_THROW(interruptibly(*host, work), Stopped);
  EXPECT_EQ(agreed_stop_signal(*host), SIGUSR1);
}

}  // namespace
}  // namespace magnet
