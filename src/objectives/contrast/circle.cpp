#include <ATen/ATen.h>

#include "objectives/contrast/contrast.h"

namespace magnet {
namespace {

// log(1 + Σ e^(γ αn (n - m)) Σ e^(-γ αp (p - 1 + m))), after Sun et al. Each α is how far that
// cosine is from its best value, and gets no gradient.
class Circle final : public ContrastConfig {
  void declare_loss(Schema& schema) override {
    schema.real("loss.scale", scale_, {.high = 1000, .open_low = true});
    schema.real("loss.margin", margin_, kShare);
  }

  at::Tensor losses(const Cosines& cosines) const override {
    const at::Tensor &s = cosines.values, fixed = s.detach();
    const at::Tensor negative = scale_ * (fixed + margin_).relu() * (s - margin_);
    const at::Tensor positive = scale_ * (1 + margin_ - fixed).relu() * (1 - margin_ - s);
    return at::softplus(Cosines::log_sum_exp(negative, cosines.negatives) +
                        Cosines::log_sum_exp(positive, cosines.positives));
  }

  double scale_ = 32;
  double margin_ = 0.4;
};

}  // namespace

std::unique_ptr<ObjectiveConfig> make_circle_objective(const std::string& /*name*/) {
  return std::make_unique<Circle>();
}

}  // namespace magnet
