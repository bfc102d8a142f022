#include "models/kernels/masked_sum.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"
#include "models/kernels/cpu_steps.h"

namespace magnet {
namespace {

// Reads each row's mask where it lies, and so keeps no copy for the backward pass.
struct CpuMaskedSum : torch::autograd::Function<CpuMaskedSum> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& residual,
                            const at::Tensor& x, double scale, const at::Tensor& masks,
                            const at::Tensor& places) {
    context->save_for_backward({masks, places});
    Kept<double>::save(context, scale);
    return cpu_blend(residual, x, scale, masks, places);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor d_x =
        cpu_blend({}, gradients[0].contiguous(), Kept<double>::load(context), saved[0], saved[1]);
    return {gradients[0], d_x, {}, {}, {}};
  }
};

}  // namespace

at::Tensor masked_sum(const at::Tensor& residual, const at::Tensor& x, double scale,
                      const at::Tensor& masks, const at::Tensor& places) {
  if (!x.is_cpu()) return at::addcmul(residual, x, masks.index({places}), scale);
  TORCH_CHECK(residual.sizes() == x.sizes() && places.numel() == x.size(0));
  TORCH_CHECK(residual.dtype() == x.dtype() && masks.dtype() == x.dtype());
  TORCH_CHECK(masks.stride(0) == 1 && masks.size(1) == x.size(1) && places.dtype() == at::kInt);
  return CpuMaskedSum::apply(residual.contiguous(), x.contiguous(), scale, masks,
                             places.contiguous());
}

}  // namespace magnet
