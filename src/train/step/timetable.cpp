#include "train/step/timetable.h"

#include <algorithm>
#include <numeric>

namespace magnet {

Timetable::Timetable(std::vector<int64_t> steps_in_epoch, std::vector<double> weights)
    : steps_in_epoch_(std::move(steps_in_epoch)), shares_(std::move(weights)) {
  const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
  for (double& share : shares_) share /= total;
}

double Timetable::due(size_t set, int64_t taken) const {
  return (static_cast<double>(taken) + 0.5) / shares_[set];
}

size_t Timetable::next(const std::vector<int64_t>& taken) const {
  size_t first = 0;
  for (size_t set = 1; set < taken.size(); ++set) {
    if (due(set, taken[set]) < due(first, taken[first])) first = set;
  }
  return first;
}

std::vector<int64_t> Timetable::taken_before(double time) const {
  std::vector<int64_t> taken;
  for (size_t set = 0; set < shares_.size(); ++set) {
    int64_t& count =
        taken.emplace_back(static_cast<int64_t>(std::max(0.0, time * shares_[set] - 1)));
    while (due(set, count) < time) ++count;
  }
  return taken;
}

std::vector<int64_t> Timetable::taken_after(int64_t steps) const {
  // No set is ever a whole step ahead of its share, so this falls a little short.
  std::vector<int64_t> taken = taken_before(static_cast<double>(steps - std::ssize(shares_)));
  while (std::reduce(taken.begin(), taken.end()) < steps) ++taken[next(taken)];
  return taken;
}

Timetable::Slot Timetable::slot(int64_t step) const {
  const std::vector<int64_t> taken = taken_after(step - 1);
  const size_t set = next(taken);
  return {set, {step, taken[set] / steps_in_epoch_[set], taken[set] % steps_in_epoch_[set]}};
}

Position Timetable::after(int64_t step) const {
  const int64_t epoch = taken_after(step).front() / steps_in_epoch_.front();
  return {step, epoch, epoch > 0 && end_of(epoch) == step};
}

int64_t Timetable::end_of(int64_t epochs) const {
  const std::vector<int64_t> taken = taken_before(due(0, epochs * steps_in_epoch_.front() - 1));
  return std::reduce(taken.begin(), taken.end()) + 1;
}

}  // namespace magnet
