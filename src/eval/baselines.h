#pragma once

// Detectors that learn nothing from labels. They read the tokens of the syntax tree.

#include <cstdint>
#include <vector>

#include "data/dataset.h"
#include "eval/metrics.h"

namespace magnet {

// The tokens that two fragments share, repeats included, as a share of the longer one's.
ScoredPairs score_by_token_overlap(const Dataset& data, std::vector<Pair> pairs);

// The cosine over sub-tokens, each weighted by (1 + ln count) (1 + ln((1 + N) / (1 + n))), where n
// of the N fragments of the corpus have it.
class TfIdf {
 public:
  TfIdf(const Dataset& data, const std::vector<uint32_t>& corpus);

  ScoredPairs score(std::vector<Pair> pairs) const;

 private:
  std::vector<uint32_t> terms_of(uint32_t fragment) const;

  const Dataset& data_;
  std::vector<std::vector<uint32_t>> terms_of_string_;
  std::vector<double> rarity_;  // of each term
};

}  // namespace magnet
