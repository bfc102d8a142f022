// The AVX512-BF16 and AMX kernels with their vector width and their packing, in ordinary
// instructions, so that their logic is tested on processors that cannot run them.
#define MAGNET_EMULATE_AVX512
#include "models/kernels/cpu/kernel_set.h"

namespace magnet {

extern const CpuKernels kEmulatedKernels, kEmulatedAmxKernels;
constinit const CpuKernels kEmulatedKernels = kernel_set<Bf16Pairs>("emulated_avx512_bf16");
constinit const CpuKernels kEmulatedAmxKernels = kernel_set<Bf16Tiles>("emulated_amx");

}  // namespace magnet
