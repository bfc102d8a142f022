#pragma once

#include <vector>

#include "base/child.h"
#include "sweep/folder.h"

namespace magnet::sweep {

enum class Until : uint8_t {
  finished,     // waits for the trials that other processes are running
  nothing_due,  // leaves those to the others, once no promotion can follow from them
};

// Runs the due trials, one at a time in each slot, beside any number of other processes that do the
// same. Returns false after a stop signal; its trials have then saved and exited.
bool run_trials(const Plan& plan, const SweepFolder& folder, std::vector<Command> slots,
                Until until);

}  // namespace magnet::sweep
