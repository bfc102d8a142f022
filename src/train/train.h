#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "dist/world.h"
#include "eval/report.h"
#include "train/config.h"

namespace magnet {

struct Run;
class Hook;
using HookMaker = std::function<std::unique_ptr<Hook>(Run&)>;

// Trains, or resumes from the run folder's newest checkpoint. Returns the best model's results on
// the final splits. At a stop signal it saves, and throws Stopped on all ranks. A collective.
std::vector<Report> train(const TrainConfig& config, World& world,
                          const std::vector<HookMaker>& more_hooks = {});

}  // namespace magnet
