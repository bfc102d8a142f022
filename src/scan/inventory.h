#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "scan/cache.h"
#include "scan/options.h"
#include "scan/piece.h"

namespace magnet::scan {

inline bool has_minimum_size(const Definition& function, const Options& options) {
  return function.signature.tokens.size() >= options.min_tokens &&
         function.signature.lines.size() >= options.min_lines;
}

struct ScannedFile {
  const SourceFile* source = nullptr;
  const Outline* outline = nullptr;
  Language language = kDefaultLanguage;
  const Marks* marks = nullptr;                 // that the scan heeds, if any
  std::vector<const Function*> functions = {};  // as in the outline; null for one that is marked

  Language family() const { return front_end(language).family; }
  bool is_marked(uint32_t start, uint32_t end) const { return marks && marks->touch(start, end); }
  // The innermost. Null if there is none, or if it is marked.
  const Function* function_around(const Surroundings& around) const {
    return around.function == kNowhere ? nullptr : functions[around.function];
  }
};

// A file or a function that was not searched in full.
struct Notice {
  const SourceFile* file = nullptr;
  uint32_t line = 0;  // zero for the whole file
  std::string reason;
};

// What a scan leaves out unless it is to read all.
struct LeftOut {
  std::vector<Notice> places;
  size_t ignored_files = 0;  // by git
  size_t ignored_folders = 0;
  size_t generated_files = 0;
  size_t marked_lines = 0;
};

// What the trees hold. It points into the files and the cache from which it was made.
struct Inventory {
  std::vector<ScannedFile> scanned;
  std::deque<Function> functions;  // of any size, by file
  LeftOut left_out;
  std::vector<Notice> skipped;
  std::vector<Notice> recovered;
  std::vector<Notice> lost;                 // functions of those files that could not be read
  std::vector<const SourceFile*> not_utf8;  // and read as if they were
  size_t parsed_files = 0;
};

// Parses the files that the cache lacks, and leaves it with those of the list alone. If a signal
// stops it, the cache has gained what this rank has parsed. A collective.
Inventory take_inventory(const std::vector<SourceFile>& files, const Options& options, Cache& cache,
                         Communicator& ranks, size_t threads);

// The same for a process that works alone, or nothing if the cache lacks a file.
std::optional<Inventory> recall_inventory(const std::vector<SourceFile>& files,
                                          const Options& options, Cache& cache);

// Logs and returns what a user should know of how the files were read.
std::vector<std::string> warn_of_files(const Inventory& inventory);

}  // namespace magnet::scan
