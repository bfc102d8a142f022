#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/settings.h"

namespace magnet::sweep {

// Settings that belong together under a name, such as one row of an ablation table.
struct Variant {
  std::string name;
  Settings settings;
};

// One config key, and the values that it takes.
struct Dimension {
  std::string key;
  std::string origin;
  std::string distribution = "choice";
  std::vector<std::string> choices;
  // Of any distribution but `choice`.
  double low = 0;
  double high = 0;

  bool is_integer() const { return distribution.starts_with("int_"); }
  bool is_logarithmic() const { return distribution.ends_with("log_uniform"); }
};

struct Halving {
  std::vector<int64_t> rungs;  // rising values of train.max_steps; empty for no halving
  int64_t factor = 3;          // one candidate in this many goes on to the next rung
};

// What a sweep file says. docs/sweeps.md describes each key.
struct SweepFile {
  std::string path;
  Settings base;  // the base config, and then `set`
  std::vector<Variant> variants;
  std::vector<Dimension> grid;
  std::vector<Dimension> random;
  int64_t samples = 1;
  int64_t sample_seed = 1;
  std::vector<int64_t> seeds;  // empty for the config's own
  int64_t ranks = 1;
  Halving halving;
};

// Checks the file's own keys. The config keys in it are checked with the trials.
SweepFile read_sweep_file(const std::filesystem::path& path);

}  // namespace magnet::sweep
