#include "runtime/gpu_choice.h"

#include <gtest/gtest.h>

namespace magnet {
namespace {

using Indices = std::vector<int>;

TEST(DealGpus, RanksThatSeeAllTakeThemInTurn) {
  EXPECT_EQ(deal_gpus({{7, 8}, {7, 8}, {3, 4}, {3, 4}}), (Indices{0, 1, 0, 1}));
  EXPECT_EQ(deal_gpus({{7, 8}, {7, 8}, {7, 8}}), (Indices{0, 1, 0}));
}

// Slurm's --gpu-bind=closest, with tasks dealt to two sockets in turn.
TEST(DealGpus, RanksThatSeeTheGpusOfTheirSocketEachGetTheirOwn) {
  EXPECT_EQ(deal_gpus({{1, 2}, {3, 4}, {1, 2}, {3, 4}}), (Indices{0, 0, 1, 1}));
}

TEST(DealGpus, ARankGoesByIdentitiesAndNotByNumbers) {
  EXPECT_EQ(deal_gpus({{1, 2}, {2, 1}}), (Indices{0, 0}));
}

TEST(DealGpus, ARankThatSeesOnlyOneGetsIt) {
  EXPECT_EQ(deal_gpus({{1, 2}, {1}, {}}), (Indices{1, 0, -1}));
}

}  // namespace
}  // namespace magnet
