#pragma once

#include <span>
#include <vector>

#include "scan/copies.h"
#include "scan/session.h"

namespace magnet::scan {

using Vectors = std::vector<std::span<const float>>;  // by set; empty for one that has none

// Two sets of copies that may be clones.
struct Candidate {
  uint32_t a = 0;  // the smaller index
  uint32_t b = 0;
  float rough_cosine = -1;  // of their embeddings' sketches, if it was found by those
};

struct NearSet {
  float cosine = 0;
  uint32_t set = 0;
};

struct Candidates {
  std::vector<Candidate> pairs;               // ascending
  std::vector<std::vector<NearSet>> nearest;  // by set, as the embeddings' sketches have it
};

// Pairs each set with its nearest by shape, and by embedding unless `embeddings` is empty. An
// embedding says what a function does, and one foreign statement can move it far, so it does not
// replace the shape. The session's cache keeps the neighbours. A collective.
Candidates find_candidates(const std::vector<Copies>& sets, const Vectors& shapes,
                           const Vectors& embeddings, const Options& options, Session& session);

}  // namespace magnet::scan
