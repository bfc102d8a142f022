#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace magnet {

// Abandons work that has passed a size limit. It never leaves this layer: callers get a status.
class Oversized : public std::runtime_error {
 public:
  Oversized(size_t limit, std::string_view unit)
      : std::runtime_error(fmt::format("more than {} {}", limit, unit)) {}
};

// Statements, lambdas and classes are lowered by recursion, in front ends and in the CFG. This
// keeps it within a small thread stack.
inline constexpr size_t kMaxNesting = 200;

class Nesting {
 public:
  explicit Nesting(size_t& depth) : depth_(depth) {
    if (++depth_ > kMaxNesting) throw Oversized(kMaxNesting, "levels of nesting");
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  size_t& depth_;
};

}  // namespace magnet
