#pragma once

#include <span>
#include <vector>

#include "models/inputs/dealing.h"

namespace magnet {

// Reorders pairs whose fragments do not fit in one pass of `encode_nodes`. The fragments are cut
// into runs of half a pass, and the pairs between two runs come together. A fragment is then
// encoded about once for each other run, and not once for every few of its pairs.
void order_in_tiles(std::vector<Pair>& pairs, const Packer& packer, int64_t encode_nodes);

// How often these passes encode each of their fragments, on average.
double encodings_of_a_fragment(std::span<const PassPlan> passes);

}  // namespace magnet
