#pragma once

#include <cstdint>
#include <vector>

namespace magnet {

// A sparse matrix by rows (CSR).
struct SparseRows {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> columns;
  std::vector<double> weights;
};

}  // namespace magnet
