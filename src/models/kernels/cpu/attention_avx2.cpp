#include "models/kernels/cpu/attention_head.h"

namespace magnet {

constinit const AttentionKernel kAvx2Attention = attention_kernel("avx2");

}  // namespace magnet
