#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

constinit const TypedKernels kAmxKernels = kTyped<Bf16, Bf16Tiles>;

}  // namespace magnet
