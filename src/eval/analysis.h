#pragma once

// What scored pairs say beyond one F1, as the JSON that docs/evaluation.md describes.

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>

#include "data/dataset.h"
#include "eval/metrics.h"

namespace magnet {

// Precision, recall and F1.
nlohmann::ordered_json figures(const Confusion& counts);

// Of those three, from resampling the fragments.
nlohmann::ordered_json intervals(const ScoredPairs& scored, double threshold,
                                 std::optional<double> clone_share = std::nullopt);

// A few hundred points at most.
nlohmann::ordered_json pr_curve(const ScoredPairs& scored);

nlohmann::ordered_json histogram(const ScoredPairs& scored);

// The figures of pairs with and without a fragment whose tokens occur in split `training`.
nlohmann::ordered_json split_by_twins(const ScoredPairs& scored, double threshold,
                                      const Dataset& data, const std::string& training);

// The false alarms with the highest scores and the missed clones with the lowest, with their code.
// No fragment is shown twice in a list, as one odd fragment would fill it.
nlohmann::ordered_json worst_mistakes(const ScoredPairs& scored, double threshold,
                                      const Dataset& data);

}  // namespace magnet
