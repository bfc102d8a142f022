#pragma once

// Operators that LibTorch has only for CUDA, or whose CUDA kernel rounds or refuses otherwise than
// the CPU's.

#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include <functional>
#include <map>
#include <string>

namespace magnet::emulated {

// An operator's arguments by the names of its schema, with tensors as the host sees them.
class Call {
 public:
  Call(const c10::FunctionSchema& schema, const torch::jit::Stack& arguments)
      : schema_(schema), arguments_(arguments) {}

  const c10::IValue& operator[](const char* name) const {
    return arguments_.at(schema_.argumentIndexWithName(name).value());
  }

  // Undefined if it was not given.
  at::Tensor tensor(const char* name) const {
    return (*this)[name].isNone() ? at::Tensor() : (*this)[name].toTensor();
  }

 private:
  const c10::FunctionSchema& schema_;
  const torch::jit::Stack& arguments_;
};

// By the operators' names. Each gives its results on the CPU.
using CudaKernels = std::map<std::string, std::function<torch::jit::Stack(const Call&)>>;

CudaKernels attention_kernels();
CudaKernels layer_kernels();

}  // namespace magnet::emulated
