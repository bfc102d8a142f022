#pragma once

// The part of a search that needs no model, and so no LibTorch.

#include <optional>
#include <vector>

#include "scan/copies.h"
#include "scan/scan.h"
#include "scan/snippet.h"

namespace magnet::scan {

struct Hit {
  const Function* function = nullptr;
  float score = 0;
};

// What is searched for: the one function of a snippet, or else all of its code.
class Query {
 public:
  explicit Query(const Snippet& snippet);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  const Function& function() const { return function_; }

  // The functions to compare it with, of which it is none.
  Copies others_in(const Inventory& inventory, const Options& options) const;

 private:
  std::filesystem::path file_;
  Definition definition_;
  Function function_;
};

// The mean of the shapes' cosine and the share of names in common.
std::vector<Hit> rate_by_syntax(const Function& query, const Copies& functions, size_t threads);

void keep_best(std::vector<Hit>& hits, size_t count);

// The result of search_tree if the cache holds all that it takes, and otherwise nothing.
std::optional<std::vector<Hit>> search_cache(const Snippet& snippet, size_t top,
                                             const Options& options, Result& read);

}  // namespace magnet::scan
