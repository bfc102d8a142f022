#include "cli/commands.h"

namespace magnet {
void add_inspect_command(CLI::App&) {}
}
