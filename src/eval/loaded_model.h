#pragma once

#include "models/model_file.h"
#include "runtime/runtime.h"

namespace magnet {

// A saved model on this rank's device, ready to score. Making one is a collective.
struct LoadedModel {
  LoadedModel(const ModelFile& file, World& world, const RuntimeOptions& options)
      : runtime(world, in_own_precision(file, options)),
        detector(file.load(runtime.placement())),
        threshold(file.decision().threshold),
        reading(file.provenance().reading) {}

  Runtime runtime;
  Detector detector;
  double threshold;
  Reading reading;

 private:
  // A model that was validated in full precision gives the same figures again.
  static RuntimeOptions in_own_precision(const ModelFile& file, RuntimeOptions options) {
    if (options.precision == "auto" && file.decision().precision != "bf16") {
      options.precision = "fp32";
    }
    return options;
  }
};

}  // namespace magnet
