#pragma once

// Included once for each instruction set.

#include "models/kernels/cpu/attention.h"
#include "models/kernels/cpu/contrast.h"
#include "models/kernels/cpu/gru.h"
#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/linear.h"
#include "models/kernels/cpu/messages.h"
#include "models/kernels/cpu/norm.h"
#include "models/kernels/cpu/peaks.h"
#include "models/kernels/cpu/readout.h"
#include "models/kernels/cpu/scatter.h"
#include "models/kernels/cpu/sums.h"

namespace magnet {
namespace {

template <class Stored, class Format, class Real = typename Format::Real>
constexpr TypedKernels kTyped = {AttentionHead<Stored, Format>::forward,
                                 AttentionHead<Stored, Format>::backward,
                                 LinearKernel<Stored, Format>::forward,
                                 LinearKernel<Stored, Format>::input_gradient,
                                 LinearKernel<Stored, Format>::weight_gradient,
                                 PeakKernel<Stored, Format>::forward,
                                 PeakKernel<Stored, Format>::backward,
                                 GruKernel<Stored, Real>::forward,
                                 GruKernel<Stored, Real>::backward,
                                 ReadoutKernel<Stored, Real>::forward,
                                 ReadoutKernel<Stored, Real>::backward,
                                 scatter<Real>,
                                 spread<Stored, Real>,
                                 blend<Stored, Real>,
                                 NormKernel<Stored, Real>::forward,
                                 NormKernel<Stored, Real>::backward,
                                 MessageKernel<Stored, Real>::forward,
                                 MessageKernel<Stored, Real>::backward,
                                 ContrastKernel<Stored, Format>::forward,
                                 ContrastKernel<Stored, Format>::backward};

// `Bf16Format` is how products of bf16 values are computed.
template <class Bf16Format>
constexpr CpuKernels kernel_set(const char* name) {
  return {name, kTyped<Bf16, Bf16Format>, kTyped<float, Plain<float>>,
          kTyped<double, Plain<double>>};
}

}  // namespace
}  // namespace magnet
