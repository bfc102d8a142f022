#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

struct FilterLimits {
  double seconds;
  size_t memory_bytes;
  size_t output_bytes;
};

struct FilterResult {
  int status = 0;  // as a shell reports it
  std::string output;
  std::string errors;
  std::string passed_limit;  // such as "more than 5 s", if the program was killed for that
};

// Runs a program on `input` to its end, with no shell. Throws InputError if it cannot be started.
// For any thread.
FilterResult run_filter(const std::vector<std::string>& words, std::string_view input,
                        const FilterLimits& limits);

}  // namespace magnet
