#include "models/whitening.h"

#include <ATen/ATen.h>

namespace magnet {
namespace {

// Of the mean variance, added to each. Directions in which the sample happens not to vary would
// otherwise drown all others.
constexpr double kShrinkage = 0.02;
// Among exact copies nothing varies.
constexpr double kLeastVariance = 1e-12;

at::Tensor directions_of(const at::Tensor& rows) {
  const at::Tensor exact = rows.to(at::kCPU, at::kDouble);
  return exact / exact.norm(2, {1}, /*keepdim=*/true).clamp_min(kLeastVariance);
}

}  // namespace

at::Tensor whitening_map(const at::Tensor& firsts, const at::Tensor& seconds) {
  const at::Tensor a = directions_of(firsts), b = directions_of(seconds), differences = a - b;
  const at::Tensor covariance = differences.t().mm(differences) / a.size(0);
  const at::Tensor identity = at::eye(a.size(1), a.options());
  const at::Tensor ridge = kShrinkage * covariance.diagonal().mean() + kLeastVariance;
  const at::Tensor root = at::linalg_cholesky(covariance + ridge * identity);
  const at::Tensor map = at::linalg_solve_triangular(root, identity, /*upper=*/false);

  // A bias cannot centre vectors of any length, so the mean's direction is projected out.
  const at::Tensor mean = directions_of((a + b).mean(0, /*keepdim=*/true).mm(map.t()));
  return map - mean.t().mm(mean.mm(map));
}

}  // namespace magnet
