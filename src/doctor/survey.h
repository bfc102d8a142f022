#pragma once

#include "dist/world.h"
#include "doctor/facts.h"
#include "doctor/launch.h"

namespace magnet::doctor {

// Every rank's facts, on every rank. A collective.
JobFacts survey(World& world, const RuntimeOptions& options, const Launch& launch);

}  // namespace magnet::doctor
