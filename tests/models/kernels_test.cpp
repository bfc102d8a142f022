#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "models/batch.h"
#include "models/layers.h"
#include "runtime/gpu.h"

namespace magnet {
namespace {

struct Target {
  std::string name;
  Placement placement;
  double tolerance;
};

void PrintTo(const Target& target, std::ostream* out) {
  *out << target.name;
}

// Each kernel is compared, in values and gradients, with a plain form on the CPU in fp64.
class Kernel : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (placement().device.is_cuda() && visible_gpus() == 0) {
      ASSERT_EQ(std::getenv("MAGNET_REQUIRE_GPU"), nullptr) << "no GPU";
      GTEST_SKIP() << "needs a GPU and a CUDA build";
    }
    at::manual_seed(7);
  }

  static const Placement& placement() { return GetParam().placement; }

  static at::Tensor exact_input(at::IntArrayRef shape) {
    return at::randn(shape).to(placement().activations).to(at::kDouble).requires_grad_();
  }

  static at::Tensor placed(const at::Tensor& exact) {
    return exact.detach()
        .to(placement().device, placement().activations, false, true)
        .requires_grad_();
  }

  static void expect_close(const at::Tensor& found, const at::Tensor& exact) {
    const at::Tensor error = (found.cpu().to(at::kDouble) - exact).norm() / exact.norm();
    EXPECT_LT(error.item<double>(), GetParam().tolerance);
  }

  static void expect_same_function(const at::Tensor& found, const std::vector<at::Tensor>& inputs,
                                   const at::Tensor& exact,
                                   const std::vector<at::Tensor>& exact_inputs) {
    expect_close(found, exact);
    const at::Tensor upstream = exact_input(exact.sizes()).detach();
    found.backward(placed(upstream).detach());
    for (const at::Tensor& input : exact_inputs) input.mutable_grad().reset();
    exact.backward(upstream, /*retain_graph=*/true);
    for (size_t i = 0; i < inputs.size(); ++i)
      expect_close(inputs[i].grad(), exact_inputs[i].grad());
  }

  static void check_attention(const std::vector<int32_t>& from, const std::vector<int32_t>& to,
                              int64_t heads, int64_t size) {
    constexpr double kScale = 0.3;
    const at::Tensor q = exact_input({from.back(), heads, size});
    const at::Tensor k = exact_input({to.back(), heads, size});
    const at::Tensor v = exact_input({to.back(), heads, size});
    std::vector<at::Tensor> parts;
    const auto by_segment = [](const at::Tensor& rows, const std::vector<int32_t>& offsets) {
      std::vector<int64_t> lengths;
      for (size_t i = 1; i < offsets.size(); ++i) lengths.push_back(offsets[i] - offsets[i - 1]);
      return rows.split_with_sizes(lengths);
    };
    const auto qs = by_segment(q, from), ks = by_segment(k, to), vs = by_segment(v, to);
    for (size_t i = 0; i < qs.size(); ++i) {
      const at::Tensor logits = at::einsum("qhd,khd->hqk", {qs[i], ks[i]});
      parts.push_back(at::einsum("hqk,khd->qhd", {(kScale * logits).softmax(2), vs[i]}));
    }
    const at::Tensor exact = at::cat(parts);
    const Segments queries = upload_segments(from, placement().device);
    const Segments keys = upload_segments(to, placement().device);
    for (const AttentionKernel* kernel : supported_attention_kernels()) {
      SCOPED_TRACE(kernel->name);
      const std::vector in = {placed(q), placed(k), placed(v)};
      expect_same_function(in[0].is_cuda()
                               ? cuda_attention(in[0], in[1], in[2], queries, keys, kScale)
                               : cpu_attention(in[0], in[1], in[2], queries, keys, kScale, *kernel),
                           in, exact, {q, k, v});
      if (in[0].is_cuda()) break;
    }
  }
};

TEST_P(Kernel, AttentionKeepsSegmentsOfOddLengthsApart) {
  check_attention({0, 1, 38, 301, 304}, {0, 131, 132, 149, 700}, 3, 32);
}

TEST_P(Kernel, AttentionTakesOneHugeSegmentAmongMany) {
  if (placement().device.is_cpu()) GTEST_SKIP() << "only the CUDA kernel's memory depends on that";
  std::vector<int32_t> from = {0};
  std::vector<int32_t> to = {0};
  for (int segment = 0; segment < 300; ++segment) {
    from.push_back(from.back() + (segment == 200 ? 8000 : 2));
    to.push_back(to.back() + 2 + segment % 3);
  }
  check_attention(from, to, 4, 64);
}

TEST_P(Kernel, AttentionTakesMoreSegmentsThanACudaGrid) {
  constexpr int32_t kCount = 70'001;
  std::vector<int32_t> offsets;
  for (int32_t row = 0; row <= 2 * kCount; row += 2) offsets.push_back(row);
  const Segments segments = upload_segments(offsets, placement().device);
  const at::Tensor exact = exact_input({kCount, 2, 8}).detach();
  const at::Tensor rows = placed(exact).detach().view({-1, 1, 8});
  expect_close(segment_attention(rows, rows, rows, segments, segments, 0.5).view({-1, 2, 8}),
               (0.5 * exact.bmm(exact.mT())).softmax(2).bmm(exact));
}

TEST_P(Kernel, AttentionTakesAnyHeadSize) {
  check_attention({0, 5, 22}, {0, 19, 26}, 2, 13);
}

TEST_P(Kernel, AttentionTakesOneQueryForEachSegment) {
  check_attention({0, 1, 2, 3}, {0, 3, 260, 271}, 1, 128);
  check_attention({0, 1, 2}, {0, 9, 40}, 1, 320);
}

TEST_P(Kernel, SymmetricProductIsADenseProduct) {
  const at::Tensor half = exact_input({23, 23}).detach().triu() * (at::rand({23, 23}) < 0.2);
  const at::Tensor matrix = half + half.triu(1).t();
  const at::Tensor rows = matrix.to_sparse().coalesce();
  const at::Tensor offsets = at::constant_pad_nd((matrix != 0).sum(1).cumsum(0), {1, 0});
  const SparseMatrix sparse{offsets.to(placement().device, at::kInt),
                            rows.indices()[1].to(placement().device, at::kInt),
                            placed(rows.values()).detach()};
  const at::Tensor exact = exact_input({23, 11});
  const at::Tensor input = placed(exact);
  expect_same_function(symmetric_product(sparse, input), {input}, matrix.mm(exact), {exact});
}

TEST_P(Kernel, DropoutDropsItsShareAndKeepsTheMean) {
  const Dropout dropout(0.25, 48, 3, placement());
  const at::Tensor masks = at::randint(kDropoutMasks, {4000}, at::kInt).to(placement().device);
  const at::Tensor ones = placed(at::ones({4000, 48})).detach();
  const at::Tensor result = dropout.add(0 * ones, ones, masks).to(at::kDouble);
  EXPECT_LT(((result == 0).to(at::kDouble).mean(0) - 0.25).abs().max().item<double>(), 0.03);
  EXPECT_NEAR(result.mean().item<double>(), 1, 0.015);
  EXPECT_TRUE(dropout.add(0 * ones, ones, {}).equal(ones));
}

INSTANTIATE_TEST_SUITE_P(On, Kernel,
                         testing::Values(Target{"cpu_fp64", {at::kCPU, at::kDouble}, 1e-12},
                                         Target{"cpu_fp32", {at::kCPU, at::kFloat}, 1e-5},
                                         Target{"cpu_bf16", {at::kCPU, at::kBFloat16}, 1e-2},
                                         Target{"cuda_fp32", {at::kCUDA, at::kFloat}, 1e-5},
                                         Target{"cuda_bf16", {at::kCUDA, at::kBFloat16}, 2e-2}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace magnet
