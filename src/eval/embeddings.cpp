#include "eval/embeddings.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "data/store/shards.h"

namespace magnet {
namespace {

constexpr int64_t kQueriesAtOnce = 64;

}  // namespace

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
    scored.scores.push_back(std::transform_reduce(a, a + width, vector_of(pair.b), 0.F));
  }
  return scored;
}

Retrieval measure_retrieval(const Embeddings& embeddings, const Dataset& data,
                            size_t most_queries) {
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
  double sum = 0;
  for (const at::Tensor& some : at::tensor(queries).split(kQueriesAtOnce)) {
    const at::Tensor cosines = vectors.index_select(0, some).mm(vectors.t());
    cosines.scatter_(1, some.unsqueeze(1), -std::numeric_limits<float>::infinity());
    for (int64_t i = 0; i < some.size(0); ++i) {
      const int64_t own = classes[some[i].item<int64_t>()];
      const at::Tensor nearest = std::get<1>(cosines[i].topk(others[own]));
      const auto* const found = nearest.const_data_ptr<int64_t>();
      double hits = 0;
      for (int64_t place = 0; place < others[own]; ++place) {
        if (classes[found[place]] == own)
          sum += ++hits / static_cast<double>((place + 1) * others[own]);
      }
    }
  }
  return {queries.size(), sum / static_cast<double>(queries.size())};
}

}  // namespace magnet
