// Products, layer norm and the fused recurrent cells. Each computes in fp32 and rounds its results.

#include <ATen/ATen.h>

#include "emulated_gpu/cuda_kernels.h"

namespace magnet::emulated {
namespace {

using torch::jit::Stack;

// Gives an operator's operands in fp32, and insists that they have one type, as CUDA does.
class Operands {
 public:
  Operands(const Call& call, const char* first)
      : call_(call), type_(call.tensor(first).scalar_type()) {}

  at::Tensor operator[](const char* name) const {
    const at::Tensor given = call_.tensor(name);
    TORCH_CHECK(given.scalar_type() == type_, "expected ", name, " to be ", type_);
    return given.to(at::promote_types(type_, at::kFloat));
  }

  at::Tensor narrowed(const at::Tensor& result) const { return result.to(type_); }

 private:
  const Call& call_;
  at::ScalarType type_;
};

Stack product(const Call& call) {
  const Operands in(call, "self");
  return {call.tensor("out").copy_(in["self"].mm(in["mat2"]))};
}

Stack biased_product(const Call& call) {
  const Operands in(call, "mat1");
  return {call.tensor("out").copy_(at::addmm(in["self"], in["mat1"], in["mat2"],
                                             call["beta"].toScalar(), call["alpha"].toScalar()))};
}

Stack layer_norm(const Call& call) {
  const Operands in(call, "input");
  const auto [out, mean, scale] =
      at::native_layer_norm(in["input"], call["normalized_shape"].toIntVector(), in["weight"],
                            in["bias"], call["eps"].toDouble());
  return {in.narrowed(out), mean, scale};
}

Stack layer_norm_backward(const Call& call) {
  const Operands in(call, "input");
  const auto [d_input, d_weight, d_bias] = at::native_layer_norm_backward(
      in["grad_out"], in["input"], call["normalized_shape"].toIntVector(), call.tensor("mean"),
      call.tensor("rstd"), in["weight"], in["bias"], {true, true, true});
  return {in.narrowed(d_input), in.narrowed(d_weight), in.narrowed(d_bias)};
}

Stack gru_cell(const Call& call) {
  TORCH_CHECK(!call.tensor("input_bias").defined(), "biases are not emulated");
  const Operands in(call, "hx");
  const auto input = in["input_gates"].chunk(3, 1), hidden = in["hidden_gates"].chunk(3, 1);
  const at::Tensor state = in["hx"];
  const at::Tensor reset = (input[0] + hidden[0]).sigmoid_();
  const at::Tensor keep = (input[1] + hidden[1]).sigmoid_();
  const at::Tensor fresh = at::addcmul(input[2], reset, hidden[2]).tanh_();
  return {in.narrowed(at::lerp(fresh, state, keep)),
          in.narrowed(at::cat({reset, keep, fresh, state, hidden[2]}, 1))};
}

Stack gru_cell_backward(const Call& call) {
  const Operands in(call, "grad_hy");
  const auto kept = in["workspace"].chunk(5, 1);
  const at::Tensor &reset = kept[0], &keep = kept[1], &fresh = kept[2], &state = kept[3];
  const at::Tensor d_out = in["grad_hy"];
  const at::Tensor d_keep = at::sigmoid_backward(d_out * (state - fresh), keep);
  const at::Tensor d_fresh = at::tanh_backward(d_out * (1 - keep), fresh);
  const at::Tensor d_reset = at::sigmoid_backward(d_fresh * kept[4], reset);
  return {in.narrowed(at::cat({d_reset, d_keep, d_fresh}, 1)),
          in.narrowed(at::cat({d_reset, d_keep, d_fresh * reset}, 1)), in.narrowed(d_out * keep),
          at::Tensor(), at::Tensor()};
}

Stack lstm_cell(const Call& call) {
  const Operands in(call, "cx");
  const at::Tensor gates =
      in["input_gates"] + in["hidden_gates"] + in["input_bias"] + in["hidden_bias"];
  const auto parts = gates.chunk(4, 1);
  const at::Tensor write = parts[0].sigmoid_(), keep = parts[1].sigmoid_();
  const at::Tensor fresh = parts[2].tanh_(), show = parts[3].sigmoid_();
  const at::Tensor memory = keep * in["cx"] + write * fresh;
  return {in.narrowed(show * memory.tanh()), in.narrowed(memory), in.narrowed(gates)};
}

Stack lstm_cell_backward(const Call& call) {
  const Operands in(call, "cx");
  const auto kept = in["workspace"].chunk(4, 1);
  const at::Tensor &write = kept[0], &keep = kept[1], &fresh = kept[2], &show = kept[3];
  const at::Tensor shown = in["cy"].tanh();
  const auto given = [&](const char* name) {
    return call.tensor(name).defined() ? in[name] : at::zeros_like(shown);
  };
  const at::Tensor d_out = given("grad_hy");
  const at::Tensor d_memory = given("grad_cy") + at::tanh_backward(d_out * show, shown);
  const at::Tensor d_gates = at::cat(
      {at::sigmoid_backward(d_memory * fresh, write),
       at::sigmoid_backward(d_memory * in["cx"], keep), at::tanh_backward(d_memory * write, fresh),
       at::sigmoid_backward(d_out * shown, show)},
      1);
  return {in.narrowed(d_gates), in.narrowed(d_memory * keep), in.narrowed(d_gates.sum(0))};
}

}  // namespace

CudaKernels layer_kernels() {
  return {{"aten::mm", product},
          {"aten::addmm", biased_product},
          {"aten::native_layer_norm", layer_norm},
          {"aten::native_layer_norm_backward", layer_norm_backward},
          {"aten::_thnn_fused_gru_cell", gru_cell},
          {"aten::_thnn_fused_gru_cell_backward", gru_cell_backward},
          {"aten::_thnn_fused_lstm_cell", lstm_cell},
          {"aten::_thnn_fused_lstm_cell_backward_impl", lstm_cell_backward}};
}

}  // namespace magnet::emulated
