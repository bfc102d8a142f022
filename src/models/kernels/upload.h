#pragma once

// From the host's vectors to a device. On CUDA the copies are pinned and asynchronous, so that none
// waits for the device. Any thread may call these.

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/kernels/segments.h"

namespace magnet {

at::Tensor upload_int32(std::span<const int32_t> values, at::Device device);
at::Tensor upload_bits(std::span<const uint64_t> values, at::Device device);     // as int64
at::Tensor upload_indices(std::span<const int32_t> indices, at::Device device);  // as int64
at::Tensor upload_reals(std::span<const double> values, at::Device device, at::ScalarType type);

Segments upload_segments(std::vector<int32_t> offsets, at::Device device);

// Stretches of a long list of rows, laid end to end. The host names each stretch, and the device
// spells out their rows, so the host's work does not grow with those.
class Stretches {
 public:
  void add(int32_t first_row, int32_t rows);

  // Where each stretch starts once they are laid end to end, and where the last ends.
  const std::vector<int32_t>& offsets() const { return offsets_; }

  // All int32.
  struct Spelt {
    at::Tensor rows;     // the place of each row in the long list
    at::Tensor stretch;  // and the stretch that it is in
    at::Tensor shifts;   // of each stretch: its start in the long list, less its start here
  };
  Spelt spell(at::Device device) const;

  // The places alone, for index_select. They are int64 on a CPU.
  at::Tensor rows(at::Device device) const;

 private:
  std::vector<int32_t> offsets_ = {0};
  std::vector<int32_t> shifts_;
};

}  // namespace magnet
