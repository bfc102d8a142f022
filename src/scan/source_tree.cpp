#include "scan/source_tree.h"

#include "base/error.h"
#include "base/log.h"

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

std::vector<TreeFile> list_sources(const Options& options) {
  TreeListing listing = list_tree_files({options.trees, options.excludes, options.follow_links,
                                         options.max_bytes, !options.read_all});
  for (const std::string& pattern : listing.idle_excludes) {
    log_warning("--exclude {:?} matches nothing", pattern);
  }
  return std::move(listing.files);
}

}  // namespace magnet::scan
