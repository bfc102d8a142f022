#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's
class App;
}

namespace magnet {

// Both programs have this command.
void add_status_command(CLI::App& app);

}  // namespace magnet
