#pragma once

#include <functional>
#include <string>

namespace magnet {

// What a watching thread does about a fault. It cannot throw: the thread that would catch is stuck.
using FaultHandler = std::function<void(int rank, const std::string& fault)>;

// Prints the fault and exits with status 1 at once, whereupon the launcher ends the other ranks.
[[noreturn]] void end_job(int rank, const std::string& fault);

}  // namespace magnet
