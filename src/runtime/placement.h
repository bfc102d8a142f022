#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

namespace magnet {

// Where a model computes, and in which type.
struct Placement {
  c10::Device device = c10::kCPU;
  c10::ScalarType activations = c10::kFloat;
  // Whether attention takes graphs of like size together, which only a GPU gains from.
  bool groups_attention = false;

  // Weights, gradients and scores never have less than single precision.
  c10::ScalarType weights() const {
    return activations == c10::kDouble ? activations : c10::kFloat;
  }
};

}  // namespace magnet
