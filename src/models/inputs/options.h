#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/schema.h"
#include "graphs/graph.h"
#include "models/inputs/readers.h"

namespace magnet {

class StringRows;

enum class Edges : uint8_t {
  adjacency,  // with the fragments, undirected and normalised
  typed,      // with the pairs, directed
  none,
};

// What a model reads of a fragment, and how strings become rows of its embedding table.
struct InputOptions {
  std::vector<View> views = {View::ast, View::cfg, View::dfg};
  Edges edges = Edges::adjacency;
  bool sub_tokens = false;
  // Whether the nodes of other views than the AST have their tokens, or only a kind.
  bool statement_tokens = false;
  int64_t hash_buckets = 1;  // rows shared by the tokens that are not in the vocabulary
  int64_t min_count = 1;     // training fragments in which a token must occur
  int64_t max_tokens = 100'000;
  double token_dropout = 0;  // the share of a fragment's distinct tokens that a training step hides

  std::function<std::unique_ptr<GraphReader>(const Dataset&)> reader = [](const Dataset& data) {
    return std::make_unique<GraphReader>(data);
  };
  // Empty for a row of features for each node.
  std::function<std::unique_ptr<Featuriser>(const Dataset&, const StringRows&)> featuriser = {};

  bool reads_tokens(View view) const { return view == View::ast || statement_tokens; }

  // The keys that all models with a vocabulary have.
  void declare(Schema& schema) {
    schema.real("model.token_dropout", token_dropout, kShareBelowOne);
    schema.flag("model.sub_tokens", sub_tokens).inherited(Inherit::always);
    schema.integer("model.hash_buckets", hash_buckets, 1, 1 << 22).inherited(Inherit::always);
    schema.integer("model.min_count", min_count, 1);
  }
};

}  // namespace magnet
