#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "scan/blocks.h"
#include "scan/copies.h"

namespace magnet::scan {

// Both sides are of one kind.
struct ClonePair {
  const Piece* a = nullptr;  // the earlier by tree, file and line
  const Piece* b = nullptr;
  float score = 1;  // T1 and T2 are known without the model
  CloneType type = CloneType::t1;
  uint32_t group = 0;
  // Knows no name, place or layout, so copies share it. Two classes or files have that of a pair
  // within them, which other changes to them leave alone.
  uint64_t fingerprint = 0;
};

// One finding: pieces of one kind that pairs connect.
struct CloneGroup {
  std::vector<const Piece*> members;  // by tree, file and line
  std::vector<ClonePair> links;       // the best pairs that connect them all, best first
  size_t repeated_tokens = 0;         // of the shorter side of each link

  CloneType strongest() const { return links.front().type; }
  CloneType weakest() const { return links.back().type; }
};

struct Findings {
  // Of functions and of blocks, by type, then score, then size. One that lies in copied classes or
  // files has the group of those.
  std::vector<ClonePair> pairs;
  std::vector<CloneGroup> groups;  // those that repeat most first
  uint64_t pairs_left_out = 0;     // past Options::pairs_per_match
};

// Spells out the pairs within each set and within each match, and ranks them.
Findings list_pairs(const std::vector<Copies>& sets, const std::vector<Match>& matches,
                    const std::vector<BlockCopies>& blocks, const Kinship& kinship,
                    const Options& options);

// Makes the groups. `pieces` keeps the classes and files among their members.
void fold_into_groups(Findings& findings, CloneType weakest, std::deque<Piece>& pieces);

}  // namespace magnet::scan
