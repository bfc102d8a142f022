#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "data/dataset.h"
#include "eval/metrics.h"

namespace magnet {

// A vector of length one for each of some fragments, on the CPU.
struct Embeddings {
  std::vector<uint32_t> fragments;  // ascending
  at::Tensor vectors;
};

// Those that the pairs name, and the `others`, ascending.
std::vector<uint32_t> fragments_in(std::span<const Pair> pairs,
                                   std::span<const uint32_t> others = {});

// By the cosine, for pairs among those fragments.
ScoredPairs score_by_embedding(const Embeddings& embeddings, std::vector<Pair> pairs);

// `id<TAB>value<TAB>value...`.
void write_embeddings(const std::filesystem::path& path, const Dataset& data,
                      const Embeddings& embeddings);

struct Retrieval {
  size_t queries = 0;
  double map_at_r = 0;
  double reranked = 0;
};

// Puts each query's nearest in the order of other scores.
struct Rescoring {
  int64_t neighbours = 0;
  std::function<std::vector<float>(std::vector<Pair>)> score = {};
};

// Each fragment whose class has R others asks for its R nearest. Its average precision is the sum
// of the precisions at the hits, divided by R. Fragments without a class take no part. Past
// `most_queries`, the queries are spread evenly.
Retrieval measure_retrieval(const Embeddings& embeddings, const Dataset& data,
                            size_t most_queries = 20'000, const Rescoring& rescoring = {});

}  // namespace magnet
