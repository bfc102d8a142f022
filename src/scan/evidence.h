#pragma once

#include "scan/copies.h"

namespace magnet::scan {

// What the text of two sets of copies says of their being clones. The members of a set have
// different names, so each figure is that of the two members which agree most.
struct Evidence {
  double likeness = 0;  // of their steps
  double names = 0;     // the share in common
  double both = 0;      // the mean of those
  bool only_adds_a_prefix = false;

  Evidence(const Copies& a, const Copies& b);

  // Whether, as near misses, one was copied from the other, whatever a model makes of the change.
  bool shows_a_plain_copy() const;
};

}  // namespace magnet::scan
