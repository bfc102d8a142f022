#include "scan/neighbours.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "base/log.h"
#include "base/progress.h"
#include "base/random.h"
#include "scan/index.h"

namespace magnet::scan {
namespace {

// A float holds every whole number up to 2^24, and no product of two sketches is larger.
constexpr float kSketchLength = 4000;
constexpr int64_t kLargestProduct = 1 << 24;
constexpr int64_t kQueriesInTile = 512;
constexpr int64_t kTargetsInTile = 1024;

using Rows = std::vector<int64_t>;

// A larger number is a better neighbour, of two equal ones the earlier row, and zero is none.
uint64_t packed(int64_t row, float product) {
  return static_cast<uint64_t>(static_cast<int64_t>(product) + kLargestProduct) << 32 |
         ~static_cast<uint32_t>(row);
}
uint32_t row_in(uint64_t neighbour) {
  return ~static_cast<uint32_t>(neighbour);
}
float product_in(uint64_t neighbour) {
  return static_cast<float>(static_cast<int64_t>(neighbour >> 32) - kLargestProduct);
}

std::unordered_map<uint64_t, int64_t> rows_by_key(const std::vector<uint64_t>& keys) {
  std::unordered_map<uint64_t, int64_t> rows;
  for (const uint64_t key : keys) rows.emplace(key, rows.size());
  return rows;
}

Rows all_rows(size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

at::Tensor some_sketches(const Sketches& sketches, std::span<const int64_t> rows) {
  const at::Tensor some = at::empty({std::ssize(rows), Sketches::kWidth});
  auto* next = some.data_ptr<float>();
  for (const int64_t row : rows)
    next = std::copy_n(&sketches.values()[row * Sketches::kWidth], Sketches::kWidth, next);
  return some;
}

// Fills in this rank's share of a table.
class NeighbourSearch {
 public:
  NeighbourSearch(const Sketches& queries, const Sketches& targets, size_t count,
                  Communicator& ranks)
      : queries_(queries),
        targets_(targets),
        count_(count),
        ranks_(ranks),
        nearest_(queries.keys().size() * count) {}

  // Takes over each list whose members are all still there.
  void inherit(const NeighbourTable& earlier) {
    const auto earlier_queries = rows_by_key(earlier.queries);
    const auto earlier_targets = rows_by_key(earlier.targets);
    Rows row_now(earlier.targets.size(), -1);
    for (size_t row = 0; row < targets_.keys().size(); ++row) {
      const auto known = earlier_targets.find(targets_.keys()[row]);
      known == earlier_targets.end() ? new_targets_.push_back(row)
                                     : void(row_now[known->second] = row);
    }
    const bool fits = earlier.nearest.size() == earlier.queries.size() * count_;
    const auto remains = [&](uint64_t one) { return one != 0 && row_now[row_in(one)] >= 0; };
    for (size_t query = 0; query < queries_.keys().size(); ++query) {
      const auto known = earlier_queries.find(queries_.keys()[query]);
      std::span<const uint64_t> list;
      if (fits && known != earlier_queries.end())
        list = std::span(earlier.nearest).subspan(known->second * count_, count_);
      if (list.empty() || !std::ranges::all_of(list, remains)) {
        open_queries_.push_back(query);
        continue;
      }
      kept_queries_.push_back(query);
      if (!is_mine(query)) continue;
      std::ranges::transform(list, list_of(query).begin(), [&](uint64_t one) {
        return packed(row_now[row_in(one)], product_in(one));
      });
      std::ranges::sort(list_of(query), std::greater());
    }
  }

  // The pairs that an exact search has still to multiply.
  double products_left() const {
    return static_cast<double>(open_queries_.size() * targets_.keys().size() +
                               kept_queries_.size() * new_targets_.size());
  }

  void search_exactly() {
    compare(mine_among(open_queries_), all_rows(targets_.keys().size()));
    compare(mine_among(kept_queries_), new_targets_);
  }

  void search_an_index() {
    log_info("searching an index of {} functions", targets_.keys().size());
    const Rows mine = mine_among(all_rows(queries_.keys().size()));
    const at::Tensor asked = some_sketches(queries_, mine);
    const auto* sketch = asked.const_data_ptr<float>();
    const Rows found = search_index({sketch, static_cast<size_t>(asked.numel())}, targets_.values(),
                                    Sketches::kWidth, count_);
    for (size_t i = 0; i < mine.size(); ++i, sketch += Sketches::kWidth) {
      std::ranges::fill(list_of(mine[i]), 0);
      for (const int64_t row : std::span(found).subspan(i * count_, count_)) {
        if (row < 0) continue;
        const float* target = &targets_.values()[row * Sketches::kWidth];
        offer(list_of(mine[i]),
              packed(row, std::transform_reduce(sketch, sketch + Sketches::kWidth, target, 0.F)));
      }
    }
  }

  NeighbourTable gather() && {
    ranks_.all_reduce(nearest_.data(), nearest_.size(), Element::int64);
    return {queries_.keys(), targets_.keys(), std::move(nearest_)};
  }

 private:
  bool is_mine(int64_t query) const { return query % ranks_.size() == ranks_.rank(); }
  Rows mine_among(Rows queries) const {
    std::erase_if(queries, [&](int64_t query) { return !is_mine(query); });
    return queries;
  }
  std::span<uint64_t> list_of(size_t query) { return {&nearest_[query * count_], count_}; }

  static void offer(std::span<uint64_t> list, uint64_t neighbour) {
    if (neighbour <= list.back()) return;
    size_t at = list.size() - 1;
    for (; at > 0 && list[at - 1] < neighbour; --at) list[at] = list[at - 1];
    list[at] = neighbour;
  }

  void compare(std::span<const int64_t> queries, std::span<const int64_t> targets) {
    if (queries.empty() || targets.empty()) return;
    const at::Tensor all = some_sketches(targets_, targets);
    at::Tensor products = at::empty({0});
    Progress progress("neighbours", queries.size());
    while (!queries.empty()) {
      const auto some = queries.first(std::min<size_t>(queries.size(), kQueriesInTile));
      const at::Tensor asked = some_sketches(queries_, some);
      for (int64_t first = 0; first < all.size(0); first += kTargetsInTile) {
        products.resize_({0});
        at::mm_out(products, asked, all.slice(0, first, first + kTargetsInTile).t());
        offer_tile(products, some, targets.subspan(first, products.size(1)));
      }
      queries = queries.subspan(some.size());
      progress.advance(some.size());
    }
  }

  void offer_tile(const at::Tensor& products, std::span<const int64_t> queries,
                  std::span<const int64_t> targets) {
    const auto* const values = products.const_data_ptr<float>();
    at::parallel_for(0, std::ssize(queries), 32, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) {
        const std::span<uint64_t> list = list_of(queries[i]);
        const float* const row = values + i * targets.size();
        float least = product_in(list.back());
        for (size_t j = 0; j < targets.size(); ++j) {
          if (row[j] < least) [[likely]]
            continue;
          offer(list, packed(targets[j], row[j]));
          least = product_in(list.back());
        }
      }
    });
  }

  const Sketches& queries_;
  const Sketches& targets_;
  size_t count_;
  Communicator& ranks_;
  std::vector<uint64_t> nearest_;
  Rows open_queries_, kept_queries_, new_targets_;
};

}  // namespace

void Sketches::add(uint64_t key, std::span<const float> vector) {
  keys_.push_back(key);
  values_.resize(values_.size() + kWidth);
  const std::span<float> sketch = std::span(values_).last(kWidth);
  // A wide vector is folded with random signs, which moves a cosine by about 1 / sqrt(kWidth).
  while (signs_.size() < vector.size()) signs_.push_back(mix(0, signs_.size()) % 2 == 0 ? 1 : -1);
  for (size_t at = 0; at < vector.size(); ++at) sketch[at % kWidth] += signs_[at] * vector[at];
  const float length =
      std::sqrt(std::transform_reduce(sketch.begin(), sketch.end(), sketch.begin(), 0.F));
  const float scale = length > 0 ? kSketchLength / length : 0;
  for (float& value : sketch) value = std::rint(value * scale);
}

NeighbourTable find_nearest(const Sketches& queries, const Sketches& targets, int64_t count,
                            int64_t exact_up_to, const NeighbourTable& earlier,
                            Communicator& ranks) {
  const auto all = std::ssize(targets.keys());
  NeighbourSearch search(queries, targets, std::min(count, all), ranks);
  search.inherit(earlier);
  const bool needs_index = search.products_left() > static_cast<double>(exact_up_to) *
                                                        static_cast<double>(queries.keys().size());
  needs_index && !faiss_version().empty() ? search.search_an_index() : search.search_exactly();
  return std::move(search).gather();
}

std::vector<Neighbour> neighbours_of(const NeighbourTable& table, size_t query) {
  const size_t count = table.nearest.size() / table.queries.size();
  std::vector<Neighbour> neighbours;
  neighbours.reserve(count);
  for (const uint64_t one : std::span(table.nearest).subspan(query * count, count)) {
    if (one == 0) break;
    neighbours.push_back({row_in(one), product_in(one) / (kSketchLength * kSketchLength)});
  }
  return neighbours;
}

}  // namespace magnet::scan
