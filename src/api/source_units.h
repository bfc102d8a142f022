#pragma once

// From the files and folders that a user names to the code that gets a vector.

#include <filesystem>
#include <string>
#include <vector>

#include "graphs/source_file.h"
#include "scan/snippet.h"

namespace magnet {

struct UnitSelection {
  std::vector<std::filesystem::path> paths;
  SourceOptions source;
  bool whole_files = false;
  size_t min_tokens = 0;  // of a function
  // The rest is for folders.
  std::vector<std::string> excludes;
  bool read_all = false;  // also what git ignores
  bool follow_links = false;
};

// Where a function or a whole file lies in its snippet's file.
struct UnitPlace {
  std::string name;
  uint32_t start = 0;  // from 1, inclusive
  uint32_t end = 0;
};

// By path as given, then by file and by line.
struct SourceUnits {
  std::vector<scan::Snippet> snippets;
  std::vector<UnitPlace> places;
};

// A file that is named and cannot be read is an InputError. One in a folder gets a warning.
SourceUnits gather_units(const UnitSelection& selection, size_t threads);

}  // namespace magnet
