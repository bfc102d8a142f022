#include "scan/neighbours.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "base/log.h"
#include "base/progress.h"
#include "scan/index.h"

namespace magnet::scan {
namespace {

constexpr int64_t kQueriesInBlock = 128;

std::span<const float> values_of(const at::Tensor& rows) {
  return {rows.const_data_ptr<float>(), static_cast<size_t>(rows.numel())};
}

}  // namespace

at::Tensor nearest_rows(const at::Tensor& queries, const at::Tensor& targets, int64_t count,
                        int64_t exact_up_to, Communicator& ranks) {
  count = std::min(count, targets.size(0));
  at::Tensor nearest = at::zeros({queries.size(0), count}, at::kLong);
  if (nearest.numel() == 0) return nearest;
  // Whole blocks, so that rounding does not depend on the number of ranks.
  const int64_t blocks = (queries.size(0) + kQueriesInBlock - 1) / kQueriesInBlock;
  const auto start_of = [&](int rank) { return blocks * rank / ranks.size() * kQueriesInBlock; };
  const at::Tensor mine = queries.slice(0, start_of(ranks.rank()), start_of(ranks.rank() + 1));
  const at::Tensor found = nearest.slice(0, start_of(ranks.rank()), start_of(ranks.rank() + 1));

  if (targets.size(0) > exact_up_to && !faiss_version().empty()) {
    log_info("searching an index of {} functions", targets.size(0));
    std::ranges::copy(search_index(values_of(mine), values_of(targets), targets.size(1), count),
                      found.data_ptr<int64_t>());
  } else {
    Progress progress("neighbours", mine.size(0));
    for (int64_t first = 0; first < mine.size(0); first += kQueriesInBlock) {
      const at::Tensor cosines = mine.slice(0, first, first + kQueriesInBlock).mm(targets.t());
      found.slice(0, first, first + kQueriesInBlock).copy_(std::get<1>(cosines.topk(count)));
      progress.advance(cosines.size(0));
    }
  }
  ranks.all_reduce(nearest.data_ptr(), nearest.numel(), Element::int64);
  return nearest;
}

}  // namespace magnet::scan
