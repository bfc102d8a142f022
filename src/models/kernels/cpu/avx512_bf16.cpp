#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

constinit const CpuKernels kAvx512Bf16Kernels = kernel_set<Bf16Pairs>("avx512_bf16");

}  // namespace magnet
