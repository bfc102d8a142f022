#include "scan/source_tree.h"

#include "base/error.h"

namespace magnet::scan {

void check_trees(const std::vector<std::filesystem::path>& trees) {
  for (const std::filesystem::path& tree : trees) {
    std::error_code fault;
    const std::filesystem::directory_iterator readable(tree, fault);
    if (fault) throw InputError("cannot scan the folder {}: {}", tree.string(), fault.message());
  }
  if (trees.size() == 2 && std::filesystem::equivalent(trees[0], trees[1])) {
    throw InputError("both trees are {}: name it once to search within it", trees[0].string());
  }
}

TreeListing list_sources(const Options& options) {
  return list_tree_files({options.trees, options.excludes, options.follow_links, options.max_bytes,
                          !options.read_all});
}

}  // namespace magnet::scan
