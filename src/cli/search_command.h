#pragma once

// `magnet search` apart from the search itself, of which each of the two programs has its own.

#include <functional>
#include <string>
#include <vector>

#include "cli/scan_options.h"
#include "scan/ranking.h"

namespace magnet {

struct SearchArguments : TreeArguments {
  std::string query;
  std::filesystem::path tree;
  size_t top = 10;
  bool json = false;
};

// The hits point into the result.
using Searcher = std::function<std::vector<scan::Hit>(const scan::Snippet& query,
                                                      const SearchArguments&, scan::Result&)>;

void add_search_command(CLI::App& app, const Searcher& search);

}  // namespace magnet
