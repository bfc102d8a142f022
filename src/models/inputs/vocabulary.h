#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/dataset.h"
#include "models/inputs/options.h"

namespace magnet {

// The strings that have a row of their own in a model's embedding table. Row 0 stands for an
// unknown kind; the kinds follow, then the tokens, then the hash buckets.
struct Vocabulary {
  std::vector<std::string> kinds;
  std::vector<std::string> tokens;

  int32_t first_bucket() const { return static_cast<int32_t>(1 + kinds.size() + tokens.size()); }
  int64_t rows(const InputOptions& options) const { return first_bucket() + options.hash_buckets; }

  std::string to_json() const;
  static Vocabulary from_json(const std::string& text);
};

// What a run trains on of one data set.
struct TrainingSet {
  const Dataset& data;
  std::string split;
  std::vector<uint32_t> fragments;  // ascending
};

// From these fragments alone, most frequent first.
Vocabulary build_vocabulary(std::span<const TrainingSet> sets, const InputOptions& options);

// From the fragments of one split's pairs.
Vocabulary build_vocabulary(const Dataset& data, const std::string& split,
                            const InputOptions& options);

struct ExtendedVocabulary {
  Vocabulary vocabulary;
  // For each of its rows, the row that stood for the same string before. With those rows copied, a
  // model computes what it did.
  std::vector<int64_t> earlier_rows;
};

// Adds what `more` has and `known` lacks, up to `options.max_tokens` tokens in all.
ExtendedVocabulary extend_vocabulary(const Vocabulary& known, const Vocabulary& more,
                                     const InputOptions& options);

// A data set's string table, translated into rows of a model's embedding table.
class StringRows {
 public:
  StringRows(const std::vector<std::string>& strings, const Vocabulary& vocabulary,
             const InputOptions& options);

  int32_t first_bucket() const { return first_bucket_; }
  int32_t kind_row(uint32_t string) const { return kind_rows_[string]; }
  std::span<const int32_t> token_rows(uint32_t string) const {
    return {token_rows_.data() + token_offsets_[string],
            token_rows_.data() + token_offsets_[string + 1]};
  }

 private:
  int32_t first_bucket_;
  std::vector<int32_t> kind_rows_;
  std::vector<size_t> token_offsets_ = {0};
  std::vector<int32_t> token_rows_;
};

}  // namespace magnet
