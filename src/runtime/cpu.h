#pragma once

#include "dist/communicator.h"

namespace magnet {

// Whether bf16 products have instructions of their own. Emulated, they are slower than fp32.
bool cpu_has_bf16();

// This rank's share of the cores that it may run on. A collective.
int cores_for_this_rank(Communicator& host);

// Stops the C library from returning freed tensors to the system: each step would fault the same
// pages in again.
void keep_freed_memory();

// oneDNN compiles a bf16 product for each shape and keeps a thousand of them. Packed batches hardly
// repeat a shape, so that would only double a small model's memory. Call before the first product.
void limit_kernel_caches();

}  // namespace magnet
