#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

constinit const CpuKernels kPortableKernels = kernel_set<Plain<float>>("portable");

}  // namespace magnet
