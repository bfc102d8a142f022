#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <memory>

#include "dist/nccl_communicator.h"
#include "nccl_double.h"
#include "ranks.h"

namespace magnet {
namespace {

using Calls = std::vector<std::string>;

constexpr double kPatient = 60;
constexpr double kImpatient = 1;

void expect_sums_and_broadcasts(Communicator& ranks) {
  const int total = ranks.size() * (ranks.size() + 1) / 2;
  const int mine = ranks.rank() + 1;
  std::array floats = {1.F * mine, -0.5F * mine};
  ranks.all_reduce(floats.data(), floats.size(), Element::float32);
  double real = 0x1p-40 * mine;
  ranks.all_reduce(&real, 1, Element::float64);
  int64_t whole = (int64_t{1} << 55) + mine;
  ranks.all_reduce(&whole, 1, Element::int64);
  std::string text = "rank " + std::to_string(mine);
  ranks.broadcast(text.data(), text.size(), ranks.size() - 1);
  ranks.finish_enqueued();
  EXPECT_EQ(floats, (std::array{1.F * total, -0.5F * total}));
  EXPECT_EQ(real, 0x1p-40 * total);
  EXPECT_EQ(whole, (int64_t{ranks.size()} << 55) + total);
  EXPECT_EQ(text, "rank " + std::to_string(ranks.size()));
}

void expect_error(std::string_view part, const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "no error";
  } catch (const std::runtime_error& error) {
    EXPECT_TRUE(contains(error.what(), part));
  }
}

TEST(Mpi, SumsAndBroadcasts) {
  ASSERT_GT(host->size(), 1);
  expect_sums_and_broadcasts(*host);
  EXPECT_EQ(all_gather(*host, 10 * host->rank()).at(1), 10);
}

class Nccl : public testing::Test {
 protected:
  void SetUp() override { nccl_double() = {}; }

  void TearDown() override { EXPECT_EQ(nccl_double().live_events, 0); }

  std::unique_ptr<NcclCommunicator> connect(double timeout_seconds) {
    return std::make_unique<NcclCommunicator>(
        *host, [] { return &nccl_double().stream; }, timeout_seconds, faults.handler());
  }

  // After the call this thread makes no other, as if it were stuck in a read from the device.
  void expect_report_while_blocked(Fault fault, std::string_view reason, double timeout) {
    const auto nccl = connect(timeout);
    inject(fault);
    nccl->all_reduce(&value, 1, Element::float32);
    EXPECT_TRUE(contains(faults.await(), reason));
  }

  void expect_collective_to_fail(Fault fault, std::string_view reason, double timeout) {
    {
      const auto nccl = connect(timeout);
      inject(fault);
      nccl_double().calls.clear();
      expect_error(reason, [&] {
        nccl->all_reduce(&value, 1, Element::float32);
        nccl->finish_enqueued();
      });
      expect_error("an earlier collective", [&] { nccl->broadcast(&value, sizeof value, 0); });
    }
    EXPECT_EQ(nccl_double().calls, (Calls{"ncclAllReduce", "ncclCommAbort"}));
  }

  FaultRecorder faults;
  // MPI cannot cancel the collective of a healthy rank, so its buffer must live on.
  static inline float value = 1;
};

TEST_F(Nccl, ACallOnlyEnqueuesAndNoWorkIsDroppedAtTheEnd) {
  int64_t count = 1;
  auto nccl = connect(kPatient);
  nccl->all_reduce(&count, 1, Element::int64);
  nccl->all_reduce(&count, 1, Element::int64);
  EXPECT_EQ(count, 1);
  EXPECT_TRUE(read_activity().waiting);
  nccl.reset();
  EXPECT_EQ(count, host->size() * host->size());
  EXPECT_FALSE(read_activity().waiting);
  EXPECT_FALSE(faults.any());
}

TEST_F(Nccl, ABlockedReadDoesNotOutlastTheDeadline) {
  expect_report_while_blocked(Fault::stalls, "ncclAllReduce failed: no answer within", kImpatient);
}

TEST_F(Nccl, ALostPeerIsReportedDuringABlockedRead) {
  expect_report_while_blocked(Fault::peer_lost, "remote error", kPatient);
}

TEST_F(Nccl, ADeviceErrorIsReportedDuringABlockedRead) {
  expect_report_while_blocked(Fault::device_failed, "launch failure", kPatient);
}

TEST_F(Nccl, SumsAndBroadcastsWithItsCallsInOrder) {
  expect_sums_and_broadcasts(*connect(kPatient));
  Calls expected = {"ncclCommInitRankConfig", "ncclAllReduce", "ncclAllReduce",
                    "ncclAllReduce",          "ncclBroadcast", "ncclCommAbort"};
  if (host->rank() == 0) expected.insert(expected.begin(), "ncclGetUniqueId");
  EXPECT_EQ(nccl_double().calls, expected);
}

TEST_F(Nccl, EveryRankLearnsThatTheFirstGotNoId) {
  if (host->rank() == 0) nccl_double().fault = Fault::no_id;
  expect_error("ncclGetUniqueId failed", [&] { connect(kPatient); });
}

TEST_F(Nccl, AStalledStartIsAborted) {
  nccl_double().fault = Fault::init_stalls;
  expect_error("no answer within", [&] { connect(kImpatient); });
  EXPECT_EQ(nccl_double().calls.back(), "ncclCommAbort");
}

TEST_F(Nccl, ARefusedCallAborts) {
  expect_collective_to_fail(Fault::call_refused, "ncclAllReduce failed: system error", kPatient);
}

TEST_F(Nccl, AnAsynchronousErrorEndsTheWait) {
  expect_collective_to_fail(Fault::peer_lost, "remote error", kPatient);
}

TEST_F(Nccl, AKernelThatGaveUpIsNoSuccess) {
  expect_collective_to_fail(Fault::peer_lost_at_end, "remote error", kPatient);
}

TEST_F(Nccl, ADeviceErrorEndsTheWait) {
  expect_collective_to_fail(Fault::device_failed, "launch failure", kPatient);
}

TEST_F(Nccl, AnAbortThatWaitsForPeersDoesNotHideTheError) {
  std::promise<void> peers_abort;
  nccl_double().abort_returns = peers_abort.get_future();
  expect_collective_to_fail(Fault::call_refused, "system error", kImpatient);
  peers_abort.set_value();
}

TEST_F(Nccl, OneStalledRankTimesOutAll) {
  const Fault fault = host->rank() == 1 ? Fault::stalls : Fault::none;
  expect_collective_to_fail(fault, "no answer within", kImpatient);
}

}  // namespace
}  // namespace magnet
