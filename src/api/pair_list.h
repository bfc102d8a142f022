#pragma once

// Scores a table of pairs that has no labels. Both ways to do it are collectives.

#include <filesystem>
#include <string>
#include <vector>

#include "api/batches.h"
#include "graphs/source_file.h"

namespace magnet {

// Pairs of names, in the order of their file.
struct PairList {
  std::filesystem::path path;
  std::vector<std::string> names;  // as it spells them, each once
  std::vector<Pair> pairs;         // of places among those
  bool has_header = false;
};

// Reads the columns a and b of any table that preprocessing takes, and ignores the others.
PairList read_pair_list(const std::filesystem::path& path);

// The names are the ids of a data set's fragments. With `request.skip_unreadable`, the pairs of a
// name that has no graphs get NaN.
std::vector<float> score_listed_ids(const LoadedModel& model, const PairList& list,
                                    const std::filesystem::path& data, const BatchRequest& request);

// The names are FILE, FILE:NAME or FILE:LINE, from the folder `root`.
std::vector<float> score_listed_places(const LoadedModel& model, const Compiler& compiler,
                                       const PairList& list, const std::filesystem::path& root,
                                       const SourceOptions& source, const BatchRequest& request);

}  // namespace magnet
