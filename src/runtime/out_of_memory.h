#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

namespace magnet {

// "GPU memory" or "memory" if that is what the error ran out of, and else empty.
std::string_view exhausted_memory(const std::exception& error);

// False if `work` ran out of memory. Any other error passes.
bool fits_in_memory(const std::function<void()>& work);

// For a catch block: if memory ran out, throws "`what` ran out of memory: `remedy`".
void explain_lack_of_memory(const std::exception& error, std::string_view what,
                            std::string_view remedy);

// An error's message without the stack that LibTorch adds, unless TORCH_SHOW_CPP_STACKTRACES asks.
std::string plain_message(const std::exception& error);

}  // namespace magnet
