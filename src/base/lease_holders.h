#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/process.h"

namespace magnet {

struct LeaseHolder {
  ProcessId process;
  bool is_silent = false;  // it may have been killed on another machine, or be suspended
};

// Who holds each of these leases (lease.h): nobody, if it was released or its holder is known to be
// dead. It only reads. It waits for a pulse of each holder, and up to three seconds for a silent
// one.
std::vector<std::optional<LeaseHolder>> find_holders(
    const std::vector<std::filesystem::path>& leases);

}  // namespace magnet
