#include "models/kernels/cpu/attention_head.h"

namespace magnet {

constinit const AttentionKernel kAvx512Attention = attention_kernel("avx512");

}  // namespace magnet
