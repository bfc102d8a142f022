#pragma once

#include "train/run.h"

namespace magnet {

// Writes the present weights as the run's model file, on the first rank.
Decision keep_model(const Run& run, double threshold);

void discard_model(const Run& run);

// Makes the model file the one that a resumed run knows as its best, from that model's checkpoint
// if the file is missing, damaged or from steps that are to be taken again. Returns false, and
// leaves no file, if that cannot be done. A collective.
bool recover_best_model(const Run& run);

}  // namespace magnet
