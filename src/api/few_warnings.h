#pragma once

#include <string>
#include <string_view>

#include "base/log.h"

namespace magnet {

// Warnings of one kind, of which a corpus may give thousands. The first are shown, and the rest
// counted.
class FewWarnings {
 public:
  void add(std::string_view warning) {
    if (++count_ <= kShown) log_warning("{}", warning);
  }

  // `what` follows their number, as in "files were passed over".
  void sum_up(std::string_view what) const {
    if (count_ > kShown) log_warning("in all, {} {}", count_, what);
  }

 private:
  static constexpr size_t kShown = 10;
  size_t count_ = 0;
};

}  // namespace magnet
