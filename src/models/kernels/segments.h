#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace magnet {

// Consecutive runs of rows, none empty.
struct Segments {
  std::vector<int32_t> offsets;  // [segments + 1]
  at::Tensor device_offsets;     // the same, where the rows are
  // How many equal keys each row stands for in attention, if not one. For CPUs only.
  at::Tensor counts = {};

  int64_t count() const { return static_cast<int64_t>(offsets.size()) - 1; }
  int32_t length(int64_t segment) const { return offsets[segment + 1] - offsets[segment]; }

  int64_t longest() const {
    int32_t most = 0;
    for (int64_t segment = 0; segment < count(); ++segment) most = std::max(most, length(segment));
    return most;
  }
};

// Where the nodes of a batch of pairs lie among the encoded ones. CPU kernels read them there.
struct Sources {
  at::Tensor rows;                    // [nodes], int64 on a CPU
  std::vector<int32_t> query_starts;  // the first row of each graph
  std::vector<int32_t> key_starts;    // and of the graph that it faces
  bool repeat = false;                // whether any row is used twice
};

// Whether the kernels for these rows take Sources. A GPU computes wide rows faster than it fetches
// them.
inline bool reads_in_place(const at::Tensor& rows) {
  return rows.is_cpu();
}

}  // namespace magnet
