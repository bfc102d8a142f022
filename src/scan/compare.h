#pragma once

#include <string>
#include <vector>

#include "eval/loaded_model.h"
#include "graphs/semantic/compiler.h"
#include "scan/snippet.h"

namespace magnet::scan {

// The line of the other snippet that gets most of one line's attention.
struct Attended {
  uint32_t from = 0;  // both as in their files
  uint32_t to = 0;
  double weight = 0;  // the share, as a mean over the heads and the line's nodes
};

struct Comparison {
  float score = 0;
  bool clone = false;
  CloneType type = CloneType::t4;  // that they have if they are clones
  std::vector<std::string> warnings = {};
  std::array<std::vector<Attended>, 2> attention = {};  // from the first, and from the second
};

// Each rank that calls it does all the work.
Comparison compare(const LoadedModel& model, const std::array<Snippet, 2>& snippets,
                   const Compiler& compiler, bool with_attention);

}  // namespace magnet::scan
