#pragma once

#include <vector>

#include "scan/copies.h"

namespace magnet::scan {

// The scores that clones must pass.
struct Thresholds {
  double near = 0;  // VST3 and ST3
  double weak = 0;  // MT3 and T4

  double of(CloneType type) const { return type <= CloneType::st3 ? near : weak; }
};

// Two sets of copies, by index, that are clones.
struct Match {
  uint32_t a = 0;
  uint32_t b = 0;
  float score = 1;
  CloneType type = CloneType::t2;
};

struct ClonePair {
  const Function* a = nullptr;  // the earlier by tree, file and line
  const Function* b = nullptr;
  float score = 1;  // T1 and T2 are known without the model
  CloneType type = CloneType::t1;
  uint32_t group = 0;
};

// Functions that pairs connect.
struct CloneGroup {
  std::vector<const Function*> members;  // by tree, file and line
  std::vector<ClonePair> links;          // the best pairs that connect them all, best first
  size_t repeated_tokens = 0;            // of the shorter function of each link

  CloneType strongest() const { return links.front().type; }
  CloneType weakest() const { return links.back().type; }
};

struct Findings {
  std::vector<ClonePair> pairs;    // by type, then score, then size
  std::vector<CloneGroup> groups;  // those that repeat most first
  uint64_t pairs_left_out = 0;     // past Options::pairs_per_match
};

// Spells out the pairs within each set and within each match, ranks them and folds them.
Findings collect_findings(const std::vector<Copies>& sets, const std::vector<Match>& matches,
                          const Options& options);

}  // namespace magnet::scan
