#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sweep/sweep_file.h"

namespace magnet::sweep {

// Every worker lists the whole journal after each trial, which bounds a sensible sweep.
inline constexpr int64_t kMostTrials = 10'000;

// Each variant with each point of the grid and each random sample. All share the same samples, so
// that two variants differ in nothing else. Throws InputError past kMostTrials.
std::vector<Variant> expand_space(const SweepFile& file);

// The config keys that the sweep varies, in the file's order. Throws InputError if two parts of the
// file vary the same.
std::vector<std::string> varied_keys(const SweepFile& file);

}  // namespace magnet::sweep
