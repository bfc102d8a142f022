#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "scan/inventory.h"

namespace magnet::scan {

// Functions that differ in names and literals at most. The first stands for all before the model.
using Copies = std::vector<const Function*>;

// Of the functions that have the minimum size. Exact copies lie side by side, and which of them
// comes first does not depend on the names of files.
std::vector<Copies> gather_copies(const std::deque<Function>& functions, const Options& options);

// Two sets of copies, by index, that are clones.
struct Match {
  uint32_t a = 0;
  uint32_t b = 0;
  float score = 1;
  CloneType type = CloneType::t2;
};

// Knows which functions are connected by pairs of exact or edited copies.
class Kinship {
 public:
  Kinship(const std::vector<Copies>& sets, const std::vector<Match>& matches, CloneType weakest);

  // Whether the two lie in two such functions, and so would tell nothing new.
  bool covers(const Function* owner_a, const Function* owner_b) const;

  // The pairs of sets, smaller index first, of which one has a function within one of the other.
  std::set<std::pair<uint32_t, uint32_t>> nested_sets() const;

 private:
  bool are_reported(const Function* a, const Function* b) const;

  std::unordered_map<const Function*, uint32_t> set_of_;
  std::vector<uint32_t> root_of_;  // by set; the same for those that are connected
  CloneType weakest_;
};

}  // namespace magnet::scan
