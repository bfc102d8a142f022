#include "eval/embeddings.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <ostream>
#include <span>

#include "base/files.h"
#include "data/store/shards.h"

namespace magnet {
namespace {

constexpr int64_t kQueriesAtOnce = 64;

// One query's nearest, as whether each is of its class.
struct Ranking {
  std::vector<bool> hits;
  int64_t others;  // of its class

  double average_precision() const {
    double found = 0, sum = 0;
    for (int64_t place = 0; place < others; ++place) {
      if (hits[place]) sum += ++found / static_cast<double>(place + 1);
    }
    return sum / static_cast<double>(others);
  }

  void reorder(std::span<const float> scores) {
    std::vector<size_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t place) { return scores[place]; });
    const std::vector<bool> before = hits;
    for (size_t place = 0; place < order.size(); ++place) hits[place] = before[order[place]];
  }
};

}  // namespace

std::vector<uint32_t> fragments_in(std::span<const Pair> pairs, std::span<const uint32_t> others) {
  std::vector<bool> named;
  const auto name = [&](uint32_t fragment) {
    if (fragment >= named.size()) named.resize(size_t{fragment} + 1);
    named[fragment] = true;
  };
  for (const Pair& pair : pairs) std::ranges::for_each(std::array{pair.a, pair.b}, name);
  std::ranges::for_each(others, name);
  std::vector<uint32_t> fragments;
  for (uint32_t index = 0; index < named.size(); ++index) {
    if (named[index]) fragments.push_back(index);
  }
  return fragments;
}

ScoredPairs score_by_embedding(const Embeddings& embeddings, std::vector<Pair> pairs) {
  const int64_t width = embeddings.vectors.size(1);
  const auto* const first = embeddings.vectors.const_data_ptr<float>();
  const auto vector_of = [&](uint32_t fragment) {
    const auto& all = embeddings.fragments;
    return first + (std::ranges::lower_bound(all, fragment) - all.begin()) * width;
  };
  ScoredPairs scored{std::move(pairs), {}};
  for (const Pair& pair : scored.pairs) {
    const float* a = vector_of(pair.a);
    // Rounding can take the cosine of equal vectors just past 1.
    const float cosine = std::transform_reduce(a, a + width, vector_of(pair.b), 0.F);
    scored.scores.push_back(std::clamp(cosine, -1.F, 1.F));
  }
  return scored;
}

void write_embeddings(const std::filesystem::path& path, const Dataset& data,
                      const Embeddings& embeddings) {
  const size_t width = embeddings.vectors.size(1);
  const auto* next = embeddings.vectors.const_data_ptr<float>();
  write_atomically(path, [&](std::ostream& file) {
    for (const uint32_t fragment : embeddings.fragments) {
      file << fmt::format("{}\t{}\n", data.fragment_id(fragment),
                          fmt::join(std::span(next, width), "\t"));
      next += width;
    }
  });
}

Retrieval measure_retrieval(const Embeddings& embeddings, const Dataset& data, size_t most_queries,
                            const Rescoring& rescoring) {
  StringTable names;
  std::vector<int64_t> rows, classes;
  for (size_t row = 0; row < embeddings.fragments.size(); ++row) {
    const std::string& name = data.fragment_class(embeddings.fragments[row]);
    if (name.empty()) continue;
    rows.push_back(row);
    classes.push_back(names.add(name));
  }
  std::vector<int64_t> others(names.strings().size(), -1);
  for (const int64_t own : classes) ++others[own];
  std::vector<int64_t> eligible;
  for (size_t at = 0; at < classes.size(); ++at) {
    if (others[classes[at]] > 0) eligible.push_back(at);
  }
  std::vector<int64_t> queries(std::min(most_queries, eligible.size()));
  if (queries.empty()) return {};
  for (size_t i = 0; i < queries.size(); ++i)
    queries[i] = eligible[i * eligible.size() / queries.size()];

  const at::Tensor vectors = embeddings.vectors.index_select(0, at::tensor(rows));
  const int64_t rescored = std::min(rescoring.neighbours, std::ssize(rows) - 1);
  const auto share = 1 / static_cast<double>(queries.size());
  Retrieval retrieval{queries.size()};
  std::vector<Ranking> rankings;
  std::vector<Pair> candidates;
  for (const at::Tensor& some : at::tensor(queries).split(kQueriesAtOnce)) {
    const at::Tensor cosines = vectors.index_select(0, some).mm(vectors.t());
    cosines.scatter_(1, some.unsqueeze(1), -std::numeric_limits<float>::infinity());
    for (int64_t i = 0; i < some.size(0); ++i) {
      const auto query = some[i].item<int64_t>();
      Ranking ranking{{}, others[classes[query]]};
      const at::Tensor nearest = std::get<1>(cosines[i].topk(std::max(ranking.others, rescored)));
      for (const int64_t found : std::span(nearest.const_data_ptr<int64_t>(), nearest.numel())) {
        ranking.hits.push_back(classes[found] == classes[query]);
        if (std::ssize(ranking.hits) > rescored) continue;
        candidates.push_back(
            {embeddings.fragments[rows[query]], embeddings.fragments[rows[found]]});
      }
      retrieval.map_at_r += share * ranking.average_precision();
      if (rescored > 0) rankings.push_back(std::move(ranking));
    }
  }
  if (rescored == 0) return retrieval;
  const std::vector<float> scores = rescoring.score(std::move(candidates));
  for (size_t i = 0; i < rankings.size(); ++i) {
    rankings[i].reorder(std::span(scores).subspan(i * rescored, rescored));
    retrieval.reranked += share * rankings[i].average_precision();
  }
  return retrieval;
}

}  // namespace magnet
