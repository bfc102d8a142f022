#include "runtime/out_of_memory.h"

#include <c10/util/Exception.h>
#include <fmt/format.h>
#include <malloc.h>

#include <cstdlib>
#include <new>
#include <stdexcept>

namespace magnet {

std::string_view exhausted_memory(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "memory";
  const auto* from_torch = dynamic_cast<const c10::Error*>(&error);
  if (from_torch == nullptr) return {};
  // Only CUDA's caching allocator throws a type of its own.
  const auto says = [&](const char* words) {
    return from_torch->msg().find(words) != std::string::npos;
  };
  if (says("DefaultCPUAllocator")) return "memory";
  const bool on_gpu = dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
                      says("CUDA error: out of memory") || says("CUBLAS_STATUS_ALLOC_FAILED");
  return on_gpu ? "GPU memory" : "";
}

bool fits_in_memory(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    if (exhausted_memory(error).empty()) throw;
  }
  // The heap has grown to the limit and keeps what is freed, which leaves no room for a thread.
  ::malloc_trim(0);
  return false;
}

void explain_lack_of_memory(const std::exception& error, std::string_view what,
                            std::string_view remedy) {
  if (const std::string_view memory = exhausted_memory(error); !memory.empty()) {
    throw std::runtime_error(fmt::format("{} ran out of {}: {}", what, memory, remedy));
  }
}

std::string plain_message(const std::exception& error) {
  if (std::getenv("TORCH_SHOW_CPP_STACKTRACES") != nullptr) return error.what();
  if (const std::string_view memory = exhausted_memory(error); !memory.empty()) {
    return fmt::format("ran out of {}", memory);
  }
  const auto* from_torch = dynamic_cast<const c10::Error*>(&error);
  return from_torch == nullptr ? error.what() : from_torch->what_without_backtrace();
}

}  // namespace magnet
