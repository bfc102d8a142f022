#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace magnet::scan {

// Empty in a build without Faiss.
std::string faiss_version();

// For each query, the `count` targets with about the highest inner products, best first, or -1
// where none was found. Both are rows of `width` values. The result does not depend on threads.
std::vector<int64_t> search_index(std::span<const float> queries, std::span<const float> targets,
                                  int64_t width, int64_t count);

}  // namespace magnet::scan
