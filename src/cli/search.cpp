#include "scan/search.h"

#include "cli/commands.h"
#include "cli/search_command.h"

namespace magnet {

void add_search_command(CLI::App& app, World& world) {
  add_search_command(app, [&world](const scan::Snippet& query, const SearchArguments& arguments,
                                   scan::Result& read) {
    return stoppably(world, arguments, [&] {
      return scan::search_tree(query, arguments.top, arguments.options, world, read);
    });
  });
}

}  // namespace magnet
