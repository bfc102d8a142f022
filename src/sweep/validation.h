#pragma once

#include "sweep/plan.h"

namespace magnet::sweep {

// Checks each candidate as `magnet train` would, with its data set, and throws InputError for the
// first that cannot run or be ranked. Adds to the plan what only that reveals: the default seed,
// the candidates' resolved values and the data's fingerprints.
void validate_and_complete(Plan& plan);

}  // namespace magnet::sweep
