#pragma once

#include <string>
#include <vector>

#include "graphs/front_end.h"
#include "scan/cache.h"
#include "scan/source_tree.h"

namespace magnet::scan {

struct Function {
  const SourceFile* file = nullptr;
  const Definition* definition = nullptr;
  Language language = kDefaultLanguage;

  // Equal for functions that have the same graphs.
  uint64_t key() const;
  // Only functions of one family are compared.
  Language family() const { return front_end(language).family; }
  size_t tokens() const { return definition->signature.tokens.size(); }
};

// A file or a function that was not searched in full.
struct Notice {
  const SourceFile* file = nullptr;
  uint32_t line = 0;  // zero for the whole file
  std::string reason;
};

// What the trees hold. It points into the files and the cache from which it was made.
struct Inventory {
  std::vector<Function> functions;  // of any size, by file and line
  std::vector<Notice> skipped;
  std::vector<Notice> recovered;
  std::vector<Notice> lost;                 // functions of those files that could not be read
  std::vector<const SourceFile*> not_utf8;  // and read as if they were
  size_t files = 0;                         // that were read
  size_t parsed_files = 0;
};

// Parses the files that the cache lacks, and leaves it with those of the list alone. A collective.
Inventory take_inventory(const std::vector<SourceFile>& files, const Options& options, Cache& cache,
                         Communicator& ranks, size_t threads);

}  // namespace magnet::scan
