#include "cli/commands.h"

namespace magnet {
void add_preprocess_command(CLI::App&, World&) {}
}
