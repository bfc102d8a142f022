#pragma once

#include "dist/world.h"
#include "doctor/facts.h"

namespace magnet::doctor {

// Sets up devices and back end as training does, and sums a gradient's worth of numbers. A
// collective.
Exchange time_all_reduce(World& world, const RuntimeOptions& options);

}  // namespace magnet::doctor
