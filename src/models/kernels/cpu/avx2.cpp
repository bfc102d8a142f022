#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

constinit const CpuKernels kAvx2Kernels = kernel_set<Plain<float>>("avx2");

}  // namespace magnet
