#pragma once

#include <span>
#include <vector>

#include "graphs/clone_signature.h"

namespace magnet::scan {

// A vector of length one. The cosine of two estimates the share of short runs of abstracted tokens
// that the functions have in common, so names do not move it, and an edit moves it a little.
std::vector<float> shape_of(const CloneSignature& signature);

// Of two vectors of length one.
float cosine_of(std::span<const float> a, std::span<const float> b);

}  // namespace magnet::scan
