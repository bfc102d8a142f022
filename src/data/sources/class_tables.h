#pragma once

// The tables that put fragments in classes and in splits. docs/data.md describes them.

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/sources/corpus.h"

namespace magnet {

// Gives fragments the classes that a table of ids and classes lists.
void read_classes(const std::filesystem::path& path, FragmentTable& fragments);

// A split for each named list of ids. Fragments get the classes that the lists give.
std::vector<SourceSplit> read_fragment_lists(
    const std::vector<std::pair<std::string, std::filesystem::path>>& lists, bool skip_unknown,
    FragmentTable& fragments);

// The table of classes and their splits in a source's folder.
std::optional<std::filesystem::path> find_class_splits(const std::filesystem::path& source);

// Every class must have a row. `is_complete` says that every row should have fragments, too.
std::vector<SourceSplit> read_class_splits(const std::filesystem::path& path,
                                           const FragmentTable& fragments, bool is_complete);

}  // namespace magnet
