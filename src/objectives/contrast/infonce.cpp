#include <ATen/ATen.h>

#include "objectives/contrast/contrast.h"

namespace magnet {
namespace {

// The mean over the positives p of -log(e^p / (e^p + Σ e^n)), with cosines over a temperature.
// Other positives stay out of the sum, where they would count as negatives.
class InfoNce final : public ContrastConfig {
  void declare_loss(Schema& schema) override {
    schema.real("loss.temperature", temperature_, {.low = 1e-3});
  }

  at::Tensor losses(const Cosines& cosines) const override { return cosines.infonce(temperature_); }

  double temperature_ = 0.07;
};

}  // namespace

std::unique_ptr<ObjectiveConfig> make_infonce_objective(const std::string& /*name*/) {
  return std::make_unique<InfoNce>();
}

}  // namespace magnet
