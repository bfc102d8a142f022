#pragma once

#include <vector>

#include "eval/report.h"
#include "train/run.h"

namespace magnet {

// Scores the final splits with the model that the run has kept, and writes the results and the
// worst mistakes to its folder. A collective.
std::vector<Report> judge_best_model(const Run& run);

}  // namespace magnet
