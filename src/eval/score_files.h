#pragma once

// Scores as tables with a header, for pandas and spreadsheets.

#include <filesystem>

#include "data/dataset.h"
#include "eval/metrics.h"

namespace magnet {

// The number that prints as the float does: 0.9, and not 0.8999999761581421.
double as_printed(float score);

// CSV with the columns a, b, label, type, score, verdict, class_a and class_b, in the source's
// order.
void write_details(const std::filesystem::path& path, const Dataset& data,
                   const ScoredPairs& scored, double threshold);

}  // namespace magnet
