#pragma once

#include <cstdint>
#include <vector>

#include "objectives/objective.h"

namespace magnet {

// How far a run has come. Its epochs are those of its first data set.
struct Position {
  int64_t step = 0;   // steps taken
  int64_t epoch = 0;  // epochs finished
  bool ends_epoch = false;
};

// Which data set each step takes its batch from. They take turns in proportion to their weights, as
// evenly as whole steps allow, and each goes through epochs of its own.
class Timetable {
 public:
  struct Slot {
    size_t set = 0;
    Turn turn;
  };

  Timetable(std::vector<int64_t> steps_in_epoch, std::vector<double> weights);

  // Steps count from 1.
  Slot slot(int64_t step) const;
  Position after(int64_t step) const;

  // The step that ends so many epochs.
  int64_t end_of(int64_t epochs) const;

 private:
  // When a set that has taken so many steps is due again, in steps of the run.
  double due(size_t set, int64_t taken) const;
  size_t next(const std::vector<int64_t>& taken) const;
  std::vector<int64_t> taken_before(double time) const;
  std::vector<int64_t> taken_after(int64_t steps) const;

  std::vector<int64_t> steps_in_epoch_;
  std::vector<double> shares_;
};

}  // namespace magnet
