#pragma once

#include <cstdint>
#include <vector>

#include "graphs/graph.h"
#include "graphs/semantic/semantic_graph.h"

namespace magnet {

// What a model reads of a fragment, and how strings become rows of its embedding table.
struct InputOptions {
  std::vector<View> views = {View::ast, View::cfg, View::dfg};
  Variant variant = Variant::operations;  // of the semantic view
  // Whether edges come with the pairs, typed and directed, instead of with the fragments.
  bool pair_edges = false;
  bool sub_tokens = false;
  bool statement_tokens =
      false;                 // whether the other views' nodes have their tokens, or only a kind
  int64_t hash_buckets = 1;  // rows shared by the tokens that are not in the vocabulary
  int64_t min_count = 1;     // training fragments in which a token must occur
  int64_t max_tokens = 100'000;
  double token_dropout = 0;  // the share of a fragment's distinct tokens that a training step hides

  bool reads_tokens(View view) const { return view == View::ast || statement_tokens; }
};

}  // namespace magnet
