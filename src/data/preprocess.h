#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/splits.h"
#include "dist/communicator.h"
#include "graphs/fragment.h"
#include "graphs/semantic/compiler.h"

namespace magnet {

struct PreprocessOptions {
  std::filesystem::path source;
  std::filesystem::path out;
  // One of layout_names(), or empty to know it from the files present.
  std::string layout = {};
  // A table of ids and classes, for a source that has none.
  std::filesystem::path class_file = {};
  // Of all fragments, whatever their files' endings and their code suggest.
  std::optional<Language> language = std::nullopt;
  SplitOptions splits = {};
  GraphOptions graphs = {.semantic = Semantic::automatic};  // but for the language and the compiler
  CompilerOptions compiler = {};
  // On each rank. The result does not depend on it, nor on the number of ranks.
  size_t threads = 1;
  std::string encoding = {};      // of source files; empty for UTF-8
  bool include_internal = false;  // for the layout bigcloneeval
  // Whose files are read, in the layouts that list no pairs. Empty for all.
  std::vector<Language> only_languages = {};
  TreeOptions tree = {};
};

// Turns a source folder into a data set, keeping the shards of an earlier run that are still
// right. Collective: the ranks share the work, and all of them return when it is finished.
void preprocess(const PreprocessOptions& options, Communicator& ranks);

}  // namespace magnet
