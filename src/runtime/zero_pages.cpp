#include "runtime/zero_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <memory>

namespace magnet {
namespace {

// A fault takes about 1.5 µs, so even if every page is written again, they cost under 3%.
constexpr std::chrono::microseconds kPauseForEachPage{60};
// MADV_POPULATE_READ, which older headers lack and Linux before 5.14 harmlessly refuses.
constexpr int kMapForReading = 22;

}  // namespace

void release_zero_pages(std::span<const at::Tensor> zeros) {
  thread_local std::chrono::steady_clock::time_point next_release;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_release) return;
  next_release = now;
  const auto page_bytes = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  for (const at::Tensor& tensor : zeros) {
    if (!tensor.is_cpu()) continue;
    TORCH_CHECK(tensor.is_contiguous());
    void* first = tensor.data_ptr();
    size_t bytes = tensor.nbytes();
    if (std::align(page_bytes, page_bytes, first, bytes) == nullptr) continue;
    const size_t pages = bytes / page_bytes;
    ::madvise(first, pages * page_bytes, MADV_DONTNEED);
    // All become the system's one page of zeros, in one call instead of a fault for each.
    ::madvise(first, pages * page_bytes, kMapForReading);
    next_release += pages * kPauseForEachPage;
  }
}

}  // namespace magnet
