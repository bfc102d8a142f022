#include "objectives/contrast/cosines.h"

#include <ATen/ATen.h>

namespace magnet {
namespace {

// Finite, so that no gradient is 0 times infinity.
constexpr double kFarBelow = -1e30;

}  // namespace

at::Tensor Cosines::log_sum_exp(const at::Tensor& terms, const at::Tensor& among) {
  return terms.masked_fill(~among, kFarBelow).logsumexp(1, /*keepdim=*/true);
}

at::Tensor Cosines::largest(const at::Tensor& terms, const at::Tensor& among) {
  return terms.masked_fill(~among, kFarBelow).amax(1, /*keepdim=*/true);
}

at::Tensor Cosines::mean(const at::Tensor& terms, const at::Tensor& among) {
  return terms.masked_fill(~among, 0).sum(1, /*keepdim=*/true) / among.sum(1, /*keepdim=*/true);
}

at::Tensor Cosines::infonce(double temperature) const {
  const at::Tensor logits = values / temperature;
  return mean(at::softplus(log_sum_exp(logits, negatives) - logits), positives);
}

}  // namespace magnet
