#pragma once

// The pairs by which a split is judged, also where it lists only fragments and their classes.

#include <string>
#include <vector>

#include "data/dataset.h"

namespace magnet {

// The split's members that have a class, by class. Both levels are in the order of the fragments.
std::vector<std::vector<uint32_t>> members_by_class(const Dataset& data, const std::string& split);

// The listed pairs. Without any, up to 10,000 members each meet one of their own class and one of
// another; these depend on the split alone.
std::vector<Pair> judged_pairs(const Dataset& data, const std::string& split);

// Whether those pairs hold both clones and others.
bool can_choose_threshold(const Dataset& data, const std::string& split);

// Throws InputError unless they do.
void require_both_labels(const Dataset& data, const std::string& split);

}  // namespace magnet
