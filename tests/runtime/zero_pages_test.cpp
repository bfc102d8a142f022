#include "runtime/zero_pages.h"

#include <ATen/ATen.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace magnet {
namespace {

int64_t resident_bytes() {
  int64_t all_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

TEST(ZeroPages, TakeNoMemoryOnceReleasedAndLeaveTheirNeighboursAlone) {
  constexpr int64_t kCount = 8 << 20, kMargin = 5;
  const at::Tensor all = at::ones({kCount + 2 * kMargin});
  const at::Tensor zeros = all.narrow(0, kMargin, kCount).zero_();
  const int64_t before = resident_bytes();
  release_zero_pages({&zeros, 1});
  EXPECT_EQ(all.sum().item<float>(), 2 * kMargin);
  EXPECT_GT(before - resident_bytes(), zeros.nbytes() / 2);
  zeros[kCount / 2].fill_(1);
  EXPECT_EQ(all.sum().item<float>(), 2 * kMargin + 1);
}

}  // namespace
}  // namespace magnet
