#include "cli/commands.h"

namespace magnet {
void add_graph_command(CLI::App&) {}
}
