#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "data/dataset.h"
#include "eval/metrics.h"

namespace magnet {

// A vector of length one for each of some fragments, on the CPU.
struct Embeddings {
  std::vector<uint32_t> fragments;  // ascending
  at::Tensor vectors;
};

// By the cosine, for pairs among those fragments.
ScoredPairs score_by_embedding(const Embeddings& embeddings, std::vector<Pair> pairs);

struct Retrieval {
  size_t queries = 0;
  double map_at_r = 0;
};

// Each fragment whose class has R others asks for its R nearest. Its average precision is the sum
// of the precisions at the hits, divided by R. Fragments without a class take no part. Past
// `most_queries`, the queries are spread evenly.
Retrieval measure_retrieval(const Embeddings& embeddings, const Dataset& data,
                            size_t most_queries = 20'000);

}  // namespace magnet
