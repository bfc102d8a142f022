#pragma once

#include <vector>

#include "scan/piece.h"

namespace magnet::scan {

// From this likeness on, a piece counts as an edited copy of the other. It is the bound of ST3.
inline constexpr double kCopyLikeness = 0.7;

// The names that both have, as a share of the mean number that they have.
double share_of_names(const Definition& a, const Definition& b);

// A piece's steps, in no order of the source's.
class StepBag {
 public:
  StepBag() = default;
  explicit StepBag(const Piece& piece);

  // The share of the longer one's tokens that lie in steps which both have. Variables and literals
  // may differ in those, but not what is called.
  double likeness(const StepBag& other) const;

 private:
  std::vector<Step> steps_;
  size_t tokens_ = 0;
};

}  // namespace magnet::scan
