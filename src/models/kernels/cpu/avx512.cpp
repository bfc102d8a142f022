#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

constinit const CpuKernels kAvx512Kernels = kernel_set<Plain<float>>("avx512");

}  // namespace magnet
