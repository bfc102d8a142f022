#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "dist/communicator.h"
#include "scan/outline.h"

namespace magnet::scan {

// Of two functions, by their keys.
struct KnownScore {
  uint64_t a = 0;  // the smaller
  uint64_t b = 0;
  double score = 0;

  auto operator<=>(const KnownScore&) const = default;
};

// What one search for neighbours found, which the next brings up to date.
struct NeighbourTable {
  std::vector<uint64_t> queries;  // the keys of their vectors
  std::vector<uint64_t> targets;
  std::vector<uint64_t> nearest;  // equally many for each query, as neighbours.cpp packs them

  bool operator==(const NeighbourTable&) const = default;
};
using NeighbourTables = std::map<uint64_t, NeighbourTable>;  // by a hash of what was asked

// Results that a later scan can reuse. All of them go by hashes of content, and none by a path.
struct Cache {
  uint64_t model = 0;  // with its device and precision; the vectors and scores are its
  // If that model scores by the cosine of the vectors, on the device and in the precision that it
  // gets by default: a hash of its file, and the languages that it knows. Otherwise nothing.
  uint64_t cosine_model_file = 0;
  std::vector<Language> cosine_languages;
  std::map<uint64_t, Outline> files;
  std::map<uint64_t, std::vector<float>> vectors;  // empty for a function that has no graphs
  std::vector<KnownScore> scores;                  // ascending
  NeighbourTables neighbours;

  std::string to_bytes() const;
  static Cache from_bytes(std::string_view bytes);
};

// In the user's cache folder, named after the trees. Empty if there is no such folder.
std::filesystem::path usual_cache_file(const std::vector<std::filesystem::path>& trees);

// Throws InputError if saving a cache there would destroy something else.
void check_cache_file(const std::filesystem::path& file);

// Gives every rank what the first reads. A missing, damaged or outdated file is an empty cache. A
// collective.
Cache load_cache(const std::filesystem::path& file, Communicator& ranks);

// Only warns if it fails.
void save_cache(const std::filesystem::path& file, const Cache& cache);

}  // namespace magnet::scan
