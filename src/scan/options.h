#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "eval/options.h"
#include "graphs/clone_type.h"
#include "runtime/options.h"

namespace magnet::scan {

// The scores that clones must pass.
struct Thresholds {
  double near = 0;                 // VST3 and ST3
  double weak = 0;                 // MT3 and T4
  bool weighs_neighbours = false;  // those must then also pass the rules of weak_clones.h

  double of(CloneType type) const { return type <= CloneType::st3 ? near : weak; }
};

// docs/scanning.md gives the reasons for the defaults.
struct Options {
  std::filesystem::path model;               // empty to go by syntax alone
  std::vector<std::filesystem::path> trees;  // with two, only pairs across them count

  std::vector<std::string> excludes;
  std::string encoding;   // empty for UTF-8
  bool read_all = false;  // also what git ignores, and what is generated or marked
  bool follow_links = false;
  size_t max_bytes = size_t{4} << 20;
  size_t min_tokens = 50;
  size_t min_lines = 6;     // as pretty-printed
  size_t max_nodes = 5000;  // attention grows with their square
  bool blocks = true;

  int64_t neighbours = 50;
  int64_t exact_up_to = 30'000;  // functions, beyond which an index is searched
  // For VST3 and ST3. By default the model's own, and a plain copy needs none.
  std::optional<double> threshold;
  std::optional<double> weak_threshold;  // for MT3 and T4
  double cosine_slack = 0.05;  // how far below that their embeddings may be, to be scored at all
  CloneType weakest = CloneType::t4;
  size_t pairs_per_match = 10'000;
  std::filesystem::path baseline;  // whose clones are not reported; empty for none
  bool makes_baseline = false;

  std::filesystem::path cache;  // empty for none
  RuntimeOptions runtime;
  ScoringOptions scoring{.memory_mb = 1024};
};

inline bool runs_as_by_default(const RuntimeOptions& options) {
  return options.device == "auto" && options.precision == "auto";
}

}  // namespace magnet::scan
