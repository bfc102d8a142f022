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

// Results that a later scan can reuse. All of them go by hashes of content, and none by a path.
struct Cache {
  uint64_t model = 0;  // with its device and precision; the vectors and scores are its
  std::map<uint64_t, Outline> files;
  std::map<uint64_t, std::vector<float>> vectors;  // empty for a function that has no graphs
  std::vector<KnownScore> scores;                  // ascending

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
