#pragma once

// What lies between tensors and the CPU kernels.

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>
#include <torch/csrc/autograd/custom_function.h>

#include "models/kernels/cpu/kernels.h"

namespace magnet {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

const TypedKernels& kernels_for(const at::Tensor& activations);

// The options of weights and sums that go with these activations.
at::TensorOptions real_options(const at::Tensor& activations);

// Of `tensor[row]` or `tensor[row][column]`; null for an undefined tensor.
void* address(const at::Tensor& tensor, int64_t row = 0, int64_t column = 0);

// Tasks must write disjoint parts, so that the result does not depend on which thread takes which.
void run_tasks(int64_t count, c10::function_ref<void(int64_t)> task);

// Gives each thread one stretch [first, first + count) of `rows`.
void share_rows(int64_t rows, c10::function_ref<void(int64_t first, int64_t count)> task);

// Where a backward pass adds an input's gradient. A leaf that has one is added to directly, which
// spares a weight, or a whole embedding table, a buffer and a sum in each pass. That happens only
// where nobody can tell: autograd::grad, and a hook on the leaf, get the gradient as usual.
struct GradientSink {
  explicit GradientSink(const at::Tensor& input);

  at::Tensor buffer;
  at::Tensor for_autograd;  // undefined if nothing is left for it to add
};

// Keeps a value that is no tensor from the forward pass to the backward pass.
template <class Value>
struct Kept : torch::CustomClassHolder {
  explicit Kept(Value kept) : value(std::move(kept)) {}

  static void save(AutogradContext* context, Value kept) {
    context->saved_data["kept"] =
        at::IValue::make_capsule(c10::make_intrusive<Kept>(std::move(kept)));
  }

  static const Value& load(AutogradContext* context) {
    return static_cast<Kept&>(*context->saved_data["kept"].toCapsule()).value;
  }

  Value value;
};

}  // namespace magnet
