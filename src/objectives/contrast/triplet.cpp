#include <ATen/ATen.h>

#include "objectives/contrast/contrast.h"

namespace magnet {
namespace {

// The mean over the positives p of max(0, n - p + margin), where n is the nearest negative.
class Triplet final : public ContrastConfig {
  void declare_loss(Schema& schema) override { schema.real("loss.margin", margin_, {.high = 2}); }

  at::Tensor losses(const Cosines& cosines) const override {
    const at::Tensor nearest = Cosines::largest(cosines.values, cosines.negatives);
    return Cosines::mean((nearest - cosines.values + margin_).relu(), cosines.positives);
  }

  double margin_ = 0.1;
};

}  // namespace

std::unique_ptr<ObjectiveConfig> make_triplet_objective(const std::string& /*name*/) {
  return std::make_unique<Triplet>();
}

}  // namespace magnet
