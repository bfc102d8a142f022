#pragma once

// Embeds and scores code that is in no data set. Every rank reads all of it, and the ranks share
// the model's work, so these are collectives.

#include <functional>
#include <span>
#include <vector>

#include "data/pair.h"
#include "eval/loaded_model.h"
#include "eval/options.h"
#include "graphs/fragment.h"
#include "graphs/semantic/compiler.h"
#include "scan/snippet.h"

namespace magnet {

struct BatchRequest {
  ScoringOptions scoring = {};
  size_t max_nodes = GraphOptions().max_ast_nodes;
  // Code that has no graphs then gets NaN and a warning, and otherwise an InputError.
  bool skip_unreadable = false;
  // For messages: the line of its file on which each snippet starts, unless all start on the first.
  std::vector<uint32_t> first_lines = {};
  // Is told the share that is done after each portion of the work, and may throw to end it.
  std::function<void(double)> progress = {};
};

// Throws InputError unless the model has an embedding.
void require_embedding(const LoadedModel& model);

// [snippets, embedding width], with rows of length one.
std::vector<float> embed_snippets(const LoadedModel& model, const Compiler& compiler,
                                  std::span<const scan::Snippet> snippets,
                                  const BatchRequest& request);

// The pairs' sides are places among the snippets.
std::vector<float> score_snippets(const LoadedModel& model, const Compiler& compiler,
                                  std::span<const scan::Snippet> snippets,
                                  std::span<const Pair> pairs, const BatchRequest& request);

}  // namespace magnet
