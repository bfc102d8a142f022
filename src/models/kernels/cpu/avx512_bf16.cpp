#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

constinit const TypedKernels kAvx512Bf16Kernels = kTyped<Bf16, Bf16Pairs>;
// Their instructions are written out, so this file needs no flag for them.
constinit const TypedKernels kAmxKernels = kTyped<Bf16, Bf16Tiles>;

}  // namespace magnet
