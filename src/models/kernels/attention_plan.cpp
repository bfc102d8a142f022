#include "models/kernels/attention_plan.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <bit>
#include <map>

#include "models/kernels/attention.h"
#include "models/kernels/cpu_launch.h"
#include "models/kernels/upload.h"

namespace magnet {
namespace {

// FlashAttention's blocks take a tile of this many rows.
constexpr int64_t kTileRows = 128;
// A call of its own must spare this many empty tiles. With 8 heads they would occupy an H100 for
// about as long as the host takes to launch a call. It has not been tuned on a real GPU.
constexpr int64_t kTilesWorthACall = 256;

using Group = std::vector<int64_t>;

// Indices of `lengths`, longest first. Lengths in a group differ by half at most, but for those too
// few to be worth a call.
std::vector<Group> groups_of_like_length(const std::vector<int64_t>& lengths) {
  const auto tiles = [&](int64_t i) { return (lengths[i] + kTileRows - 1) / kTileRows; };
  std::map<uint64_t, Group, std::greater<>> by_size;
  for (int64_t i = 0; i < std::ssize(lengths); ++i) {
    by_size[std::bit_ceil<uint64_t>(tiles(i))].push_back(i);
  }
  std::vector<Group> groups;
  int64_t group_tiles = 0;
  for (const auto& [size, members] : by_size) {
    const int64_t own_tiles = tiles(std::ranges::max(members, {}, tiles));
    if (groups.empty() || (group_tiles - own_tiles) * std::ssize(members) >= kTilesWorthACall) {
      groups.emplace_back();
      group_tiles = own_tiles;
    }
    groups.back().insert(groups.back().end(), members.begin(), members.end());
  }
  return groups;
}

// The backward pass of index_select would add into zeros, with atomic operations.
struct Reorder : torch::autograd::Function<Reorder> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& rows,
                            const at::Tensor& order, const at::Tensor& inverse) {
    context->save_for_backward({inverse});
    return rows.index_select(0, order);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {gradients[0].index_select(0, context->get_saved_variables()[0]), {}, {}};
  }
};

}  // namespace

AttentionPlan AttentionPlan::within(const Segments& graphs, bool grouped) {
  return {graphs, 0, grouped};
}

AttentionPlan AttentionPlan::across_halves(const Segments& graphs, bool grouped) {
  return {graphs, graphs.count() / 2, grouped};
}

AttentionPlan::AttentionPlan(const Segments& graphs, int64_t partner_distance, bool grouped)
    : first_key_(graphs.offsets[partner_distance]) {
  const at::Device device = graphs.device_offsets.device();
  const int64_t count = graphs.count();
  const auto moved = [&](int64_t graph, int64_t distance) { return (graph + distance) % count; };
  const auto segments_of = [&](const Group& group, int64_t distance) {
    std::vector<int32_t> offsets = {0};
    for (const int64_t graph : group) {
      offsets.push_back(offsets.back() + graphs.length(moved(graph, distance)));
    }
    return upload_segments(std::move(offsets), device);
  };

  std::vector<int64_t> lengths(count);
  for (int64_t graph = 0; graph < count; ++graph) {
    lengths[graph] = std::max(graphs.length(graph), graphs.length(moved(graph, partner_distance)));
  }
  const std::vector<Group> groups = grouped ? groups_of_like_length(lengths) : std::vector<Group>();
  if (groups.size() < 2) {
    Group all(count);
    std::iota(all.begin(), all.end(), 0);
    calls_.push_back({graphs, is_within() ? graphs : segments_of(all, partner_distance)});
    if (graphs.counts.defined()) calls_[0].keys.counts = keys(graphs.counts);
    return;
  }

  const auto order_of = [&](int64_t distance) {
    Stretches sorted, back;
    std::vector<int32_t> places(count);
    for (const Group& group : groups) {
      for (const int64_t member : group) {
        const int64_t graph = moved(member, distance);
        places[graph] = sorted.offsets().back();
        sorted.add(graphs.offsets[graph], graphs.length(graph));
      }
    }
    for (int64_t graph = 0; graph < count; ++graph) back.add(places[graph], graphs.length(graph));
    return Order{sorted.rows(device), back.rows(device)};
  };
  query_order_ = order_of(0);
  key_order_ = is_within() ? query_order_ : order_of(partner_distance);
  for (const Group& group : groups) {
    const Segments queries = segments_of(group, 0);
    calls_.push_back({queries, is_within() ? queries : segments_of(group, partner_distance)});
  }
}

at::Tensor AttentionPlan::queries(const at::Tensor& rows) const {
  return calls_.size() == 1 ? rows : Reorder::apply(rows, query_order_.rows, query_order_.places);
}

at::Tensor AttentionPlan::keys(const at::Tensor& rows) const {
  if (calls_.size() > 1) return Reorder::apply(rows, key_order_.rows, key_order_.places);
  return is_within() ? rows : rows.roll(-first_key_, 0);
}

at::Tensor AttentionPlan::restore(const at::Tensor& rows) const {
  return calls_.size() == 1 ? rows : Reorder::apply(rows, query_order_.places, query_order_.rows);
}

at::Tensor AttentionPlan::attend(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                                 double scale, const Sources* sources) const {
  if (calls_.size() == 1) {
    const auto& [from, to] = calls_.front();
    return sources == nullptr ? segment_attention(q, k, v, from, to, scale)
                              : cpu_attention(q, k, v, from, to, scale, sources);
  }
  TORCH_CHECK(sources == nullptr);
  const auto by_call = [&](const at::Tensor& rows, Segments Call::* side) {
    std::vector<int64_t> sizes;
    sizes.reserve(calls_.size());
    for (const Call& call : calls_) sizes.push_back((call.*side).offsets.back());
    return rows.split_with_sizes(sizes);
  };
  const auto qs = by_call(q, &Call::queries), ks = by_call(k, &Call::keys);
  const auto vs = by_call(v, &Call::keys);
  std::vector<at::Tensor> results;
  results.reserve(calls_.size());
  for (size_t i = 0; i < calls_.size(); ++i) {
    results.push_back(
        segment_attention(qs[i], ks[i], vs[i], calls_[i].queries, calls_[i].keys, scale));
  }
  return at::cat(results);
}

}  // namespace magnet
