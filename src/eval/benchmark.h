#pragma once

// Recognises the pairs on which a published figure was measured.

#include <span>

#include "data/dataset.h"

namespace magnet {

// The value of a result's field `benchmark`.
inline constexpr const char* kBigCloneBenchTest = "bigclonebench-test";

// Whether the pairs range over the test functions of CodeXGLUE's BigCloneBench, as its full list
// and the samples of that do. It goes by their ids, which every layout of that data set keeps.
bool is_bigclonebench_test(const Dataset& data, std::span<const Pair> pairs);

}  // namespace magnet
