#pragma once

#include <optional>
#include <vector>

#include "scan/copies.h"
#include "scan/session.h"

namespace magnet::scan {

// Finds the sets of copies that are clones of each other, among each set's nearest by shape and by
// embedding. `thresholds` are for the session's model. Without one, it finds the near misses that
// are plainly copies, and their score is the likeness of their steps. Sets that cannot be compared
// in full are added to `skipped`. A collective.
std::vector<Match> find_matches(const std::vector<Copies>& sets, const Options& options,
                                const std::optional<Thresholds>& thresholds, Session& session,
                                std::vector<Notice>& skipped);

}  // namespace magnet::scan
