#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace magnet {

// A body that the source plainly has, but that no function of the tree stands for.
struct LostFunction {
  std::string name;  // empty if none could be made out
  uint32_t line = 0;
};

// "; 2 function(s) lost: f at line 3, one with no name at line 9", to end a parse's reason with.
std::string describe_losses(std::span<const LostFunction> lost);

// The number in such a reason, which is all that a data set stores of them. Zero for any other.
size_t count_losses(std::string_view reason);

}  // namespace magnet
