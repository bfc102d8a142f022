#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace magnet {

// Bounds [0, ..., count] of consecutive runs whose weights add up to `limit` at most. A heavier
// item is a run of its own.
template <class Weight>
std::vector<size_t> cut_into_runs(size_t count, int64_t limit, Weight weight) {
  std::vector<size_t> bounds;
  int64_t load = 0;
  for (size_t item = 0; item < count; ++item) {
    load += weight(item);
    if (item > 0 && load <= limit) continue;
    bounds.push_back(item);
    load = weight(item);
  }
  bounds.push_back(count);
  return bounds;
}

template <class Item>
std::span<const Item> run_of(const std::vector<Item>& items, const std::vector<size_t>& bounds,
                             size_t run) {
  return std::span(items).subspan(bounds[run], bounds[run + 1] - bounds[run]);
}

}  // namespace magnet
