#pragma once

// From a project's folder to its functions, for scans and for the layout `tree`.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/definitions.h"

namespace magnet {

struct TreeWalk {
  std::vector<std::filesystem::path> trees;
  std::vector<std::string> excludes = {};
  bool follow_links = false;
  size_t max_bytes = GraphOptions().max_source_bytes;
  bool follow_gitignore = false;
};

struct TreeFile {
  uint32_t tree = 0;
  std::string path;         // from the tree's folder
  std::string fault = {};   // why it is passed over, if it is
  bool is_ignored = false;  // by git; a folder's path then ends in a slash
};

struct TreeListing {
  std::vector<TreeFile> files;  // by tree and path
  std::vector<std::string> idle_excludes;
};

// The source files of the trees, and whatever else could not be looked into.
TreeListing list_tree_files(const TreeWalk& walk);

// Throws InputError if it cannot be read, or is not in `encoding`, which is empty for UTF-8.
std::string read_tree_file(const std::filesystem::path& path, const std::string& encoding);

FileDefinitions split_into_functions(std::string_view source, Language language,
                                     const TreeVisitor& visit = {});

}  // namespace magnet
