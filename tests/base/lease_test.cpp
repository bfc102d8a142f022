#include "base/lease.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <csignal>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "support/temporary_folder.h"

namespace magnet {
namespace {

constexpr double kBrief = 0.2;
constexpr double kEndless = 1e6;

class Leases : public testing::Test {
 protected:
  // A process that takes the lease and suspends itself. Woken, it exits with whether it holds it.
  pid_t suspended_holder(double silence_seconds) const {
    const pid_t child = ::fork();
    if (child == 0) {
      bool held = false;
      {
        Lease lease(path, silence_seconds);
        lease.acquire();
        std::raise(SIGSTOP);
        held = lease.held();
      }
      ::_exit(held ? 1 : 0);
    }
    ::waitpid(child, nullptr, WUNTRACED);
    return child;
  }

  void leave_dead_holder(double silence_seconds) const {
    const pid_t holder = suspended_holder(silence_seconds);
    ::kill(holder, SIGKILL);
    ::waitpid(holder, nullptr, 0);
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "lease";
};

TEST_F(Leases, ALivingHolderIsNamedAndKeepsItsClaim) {
  Lease first(path);
  first.acquire();
  Lease second(path);
  EXPECT_FALSE(second.try_acquire());
  try {
    second.acquire();
    ADD_FAILURE() << "two holders";
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string(error.what()).find(std::to_string(::getpid())) != std::string::npos);
  }
  EXPECT_TRUE(first.held());
  EXPECT_FALSE(second.held());
}

TEST_F(Leases, AReleasedOneIsFreeAtOnceAndLeavesOneFile) {
  for (int turn = 0; turn < 3; ++turn) EXPECT_TRUE(Lease(path, kEndless).try_acquire());
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path), {}), 1);
}

TEST_F(Leases, AHolderKilledOnThisMachineIsSucceededAtOnceEvenBeforeItIsReaped) {
  const pid_t holder = suspended_holder(kEndless);
  EXPECT_FALSE(Lease(path).try_acquire());
  ::kill(holder, SIGKILL);
  siginfo_t ended{};
  ::waitid(P_PID, holder, &ended, WEXITED | WNOWAIT);
  EXPECT_TRUE(Lease(path).try_acquire());
  ::waitpid(holder, nullptr, 0);
}

TEST_F(Leases, AHolderKilledOnAnotherMachineIsSucceededAfterItsSilence) {
  leave_dead_holder(kBrief);
  std::string claim = read_file(path / "1");
  claim.insert(claim.find('"' + host_name()) + 1, "not-");
  folder.write("lease/1", claim);

  Lease successor(path);
  EXPECT_FALSE(successor.try_acquire());
  std::this_thread::sleep_for(std::chrono::duration<double>(2 * kBrief));
  EXPECT_TRUE(successor.try_acquire());
}

TEST_F(Leases, ASuspendedHolderFindsOutThatItWasSuperseded) {
  const pid_t holder = suspended_holder(kBrief);
  Lease successor(path);
  successor.acquire();
  ::kill(holder, SIGCONT);
  int status = -1;
  ::waitpid(holder, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(successor.held());
  EXPECT_FALSE(Lease(path).try_acquire());
}

TEST_F(Leases, AHolderWhoseFolderWasReplacedHasLostIt) {
  Lease first(path);
  first.acquire();
  std::filesystem::remove_all(path);
  Lease second(path);
  second.acquire();
  EXPECT_THROW(first.confirm(), std::runtime_error);
  EXPECT_NO_THROW(second.confirm());
}

TEST_F(Leases, OneOfManyRacingSuccessorsWins) {
  constexpr int kRivals = 8;
  for (int round = 0; round < 20; ++round) {
    leave_dead_holder(kEndless);
    std::atomic<int> winners = 0;
    std::barrier together(kRivals);
    std::vector<std::jthread> rivals(kRivals);
    for (std::jthread& rival : rivals) {
      rival = std::jthread([&] {
        Lease lease(path);
        together.arrive_and_wait();
        if (lease.try_acquire()) ++winners;
        together.arrive_and_wait();
      });
    }
    rivals.clear();
    ASSERT_EQ(winners, 1);
  }
}

}  // namespace
}  // namespace magnet
