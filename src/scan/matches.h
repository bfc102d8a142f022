#pragma once

#include <vector>

#include "scan/appraiser.h"
#include "scan/copies.h"

namespace magnet::scan {

// Finds the sets of copies that are clones of each other: each set's nearest by embedding and by
// shape, judged by the whole model. Sets that the model cannot read are added to `skipped`. A
// collective.
std::vector<Match> find_matches(const std::vector<Copies>& sets, const Options& options,
                                const Thresholds& thresholds, Appraiser& appraiser,
                                Communicator& ranks, std::vector<Notice>& skipped);

// The same without a model: near misses, by shape, that are plainly copies. Their score is the
// likeness of their steps.
std::vector<Match> find_plain_matches(const std::vector<Copies>& sets, const Options& options,
                                      Communicator& ranks, std::vector<Notice>& skipped);

}  // namespace magnet::scan
