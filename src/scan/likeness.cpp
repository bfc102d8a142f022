#include "scan/likeness.h"

#include <algorithm>

namespace magnet::scan {

double share_of_names(const Definition& a, const Definition& b) {
  const double shared = std::ranges::count_if(
      a.names, [&](uint32_t name) { return std::ranges::binary_search(b.names, name); });
  return 2 * shared / std::max<double>(1, a.names.size() + b.names.size());
}

StepBag::StepBag(const Piece& piece) {
  const std::span<const Step> steps = piece.outline->steps_of(piece.stretch);
  steps_.assign(steps.begin(), steps.end());
  std::ranges::sort(steps_, {}, &Step::loose);
  for (const Step& step : steps_) tokens_ += step.tokens;
}

double StepBag::likeness(const StepBag& other) const {
  size_t shared = 0;
  auto next = other.steps_.begin();
  for (const Step& step : steps_) {
    while (next != other.steps_.end() && next->loose < step.loose) ++next;
    if (next != other.steps_.end() && next->loose == step.loose) shared += (next++)->tokens;
  }
  return static_cast<double>(shared) /
         static_cast<double>(std::max({tokens_, other.tokens_, size_t{1}}));
}

}  // namespace magnet::scan
