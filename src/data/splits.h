#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/sources/corpus.h"
#include "data/sources/pair_file.h"

namespace magnet {

enum class SplitBy : uint8_t { given, fragment, class_name };
inline constexpr std::array<std::string_view, 3> kSplitByNames = {"given", "fragment", "class"};

// Of train, valid and test, as in the MAGNET paper.
inline constexpr std::array<double, 3> kDefaultShares = {0.6, 0.2, 0.2};

// Where pairs are made from classes, a split has at most this many unless it is told otherwise.
inline constexpr uint64_t kDefaultMaxMadePairs = 5'000'000;

// The same for the splits of a table of classes or a list of fragments. With hundreds of classes,
// hardly any pair would be a clone, so half are.
inline constexpr uint64_t kSampledTrainingPairs = 200'000;
inline constexpr uint64_t kSampledOtherPairs = 10'000;
inline constexpr double kSampledCloneShare = 0.5;

// In a map from split names, the key of the value for the splits that have none.
inline const std::string kEverySplit;

struct SplitOptions {
  // By default as given, and by fragment if the source comes undivided.
  std::optional<SplitBy> by = {};
  std::optional<std::array<double, 3>> shares = {};
  // Each split's classes, such as "1-15,20", in place of `shares`.
  std::vector<std::pair<std::string, std::string>> classes = {};
  // Splits to add or replace, after the source has been divided.
  std::vector<std::pair<std::string, std::filesystem::path>> pair_files = {};
  std::map<std::string, uint64_t> max_pairs = {};
  std::map<std::string, double> clone_share = {};
  bool overlap = false;  // whether several splits may name one class
  bool skip_unknown = false;
  uint64_t seed = 0;
  // As `pair_files`, with lists of fragments. A split may have both.
  std::vector<std::pair<std::string, std::filesystem::path>> fragment_files = {};
};

// Visits a split's pairs, the same ones in the same order every time.
using PairStream = std::function<void(const PairVisitor&)>;

struct PlannedSplit {
  std::string name;
  std::vector<std::string> classes;  // if the split is by class
  PairStream pairs;
  std::vector<uint32_t> members = {};  // ascending; empty if it is known by its pairs alone
  bool expects_pairs = true;
};

struct SplitPlan {
  SplitBy by = SplitBy::given;
  std::vector<PlannedSplit> splits;
  uint64_t pairs_between_splits = 0;
};

// The streams refer to `corpus`.
SplitPlan plan_splits(const Corpus& corpus, const SplitOptions& options);

}  // namespace magnet
