#pragma once

#include "models/parameters.h"

namespace magnet {

// Rounds each wide matrix NAME to int8, and adds NAME/scale, with a factor for each of its rows.
// That takes a quarter of the space, and moves a value by at most 1/254 of its row's largest.
NamedTensors compacted(const NamedTensors& weights);

// Back to single precision. Tensors that were not compacted stay as they are. A matrix without its
// scale is an InputError that names `origin`.
NamedTensors expanded(NamedTensors stored, const std::string& origin);

}  // namespace magnet
