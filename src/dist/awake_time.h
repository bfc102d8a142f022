#pragma once

#include <algorithm>
#include <utility>

#include "base/stopwatch.h"

namespace magnet {

// A stopwatch for deadlines, which must be read often. A long gap between two readings means that
// the job was suspended, and hardly counts.
class AwakeTime {
 public:
  double seconds() {
    constexpr double kLongestGap = 2;
    return seconds_ += std::min(std::exchange(since_reading_, {}).seconds(), kLongestGap);
  }

  void restart() { *this = {}; }

 private:
  Stopwatch since_reading_;
  double seconds_ = 0;
};

}  // namespace magnet
