#pragma once

#include <ATen/core/Tensor.h>

#include <span>

namespace magnet {

// Gives the memory of contiguous tensors that are all zero back to the system. They still read as
// zeros, and a page takes memory again only once it is written. Nothing happens on a GPU, nor so
// soon after the last release that faulting the pages in again would cost much.
void release_zero_pages(std::span<const at::Tensor> zeros);

}  // namespace magnet
