#include "models/kernels/cpu/kernels.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "models/batch.h"
#include "models/kernels/attention.h"
#include "models/kernels/contrast.h"
#include "models/kernels/convolutions.h"
#include "models/kernels/gru.h"
#include "models/kernels/layer_norm.h"
#include "models/kernels/masked_sum.h"
#include "models/kernels/messages.h"
#include "models/kernels/peaks.h"
#include "models/kernels/readout.h"
#include "models/layers.h"
#include "models/on_gpu.h"
#include "models/seed.h"

namespace magnet {

extern const CpuKernels kEmulatedKernels, kEmulatedAmxKernels;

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
    if (placement().device.is_cuda()) skip_without_gpu();
    at::manual_seed(7);
    at::set_num_threads(2);
  }

  void TearDown() override { chosen_cpu_kernels() = supported_cpu_kernels().front(); }

  using Tensors = std::vector<at::Tensor>;
  using Function = std::function<at::Tensor(const Tensors&)>;

  // On a CPU, with every set of kernels. The inputs from `first_weight` on keep full precision.
  static void expect_same_function(const Function& kernel, const Function& plain,
                                   const Tensors& exact_inputs, size_t first_weight = SIZE_MAX) {
    const at::Tensor exact = plain(exact_inputs);
    const at::Tensor upstream = exact_input(exact.sizes()).detach();
    exact.backward(upstream);
    std::vector sets = {&kEmulatedKernels};
    if (placement().device.is_cpu()) {
      std::ranges::copy(supported_cpu_kernels(), std::back_inserter(sets));
      if (placement().activations == at::kBFloat16) sets.push_back(&kEmulatedAmxKernels);
    }
    for (const CpuKernels* set : sets) {
      SCOPED_TRACE(set->name);
      chosen_cpu_kernels() = set;
      Tensors inputs;
      for (const at::Tensor& input : exact_inputs) {
        inputs.push_back(placed(
            input, inputs.size() < first_weight ? placement().activations : placement().weights()));
      }
      // The second pass adds to gradients that exist, which the kernels do in place.
      for (const int passes : {1, 2}) {
        const at::Tensor found = kernel(inputs);
        expect_close(found, exact);
        found.backward(placed(upstream, found.scalar_type()).detach());
        for (size_t i = 0; i < inputs.size(); ++i) {
          SCOPED_TRACE(i);
          expect_close(inputs[i].grad(), passes * exact_inputs[i].grad());
        }
      }
    }
  }

  static const Placement& placement() { return GetParam().placement; }

  static at::Tensor exact_input(at::IntArrayRef shape) {
    return at::randn(shape).to(placement().activations).to(at::kDouble).requires_grad_();
  }

  static at::Tensor placed(const at::Tensor& exact, at::ScalarType type = placement().activations) {
    return exact.detach().to(placement().device, type, false, true).requires_grad_();
  }

  static void expect_close(const at::Tensor& found, const at::Tensor& exact) {
    const at::Tensor error = (found.cpu().to(at::kDouble) - exact).norm() / exact.norm();
    EXPECT_LT(error.item<double>(), GetParam().tolerance);
  }

  static Tensors by_segment(const at::Tensor& rows, const std::vector<int32_t>& offsets) {
    std::vector<int64_t> lengths;
    for (size_t i = 1; i < offsets.size(); ++i) lengths.push_back(offsets[i] - offsets[i - 1]);
    return rows.split_with_sizes(lengths);
  }

  static at::Tensor plain_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v) {
    return at::einsum("hqk,khd->qhd",
                      {(kScale * at::einsum("qhd,khd->hqk", {q, k})).softmax(2), v});
  }

  static void check_attention(const std::vector<int32_t>& from, const std::vector<int32_t>& to,
                              int64_t heads, int64_t size) {
    const Segments queries = upload_segments(from, placement().device);
    const Segments keys = upload_segments(to, placement().device);
    expect_same_function(
        [&](const Tensors& in) {
          return segment_attention(in[0], in[1], in[2], queries, keys, kScale);
        },
        [&](const Tensors& in) {
          const auto qs = by_segment(in[0], from), ks = by_segment(in[1], to),
                     vs = by_segment(in[2], to);
          Tensors parts;
          for (size_t i = 0; i < qs.size(); ++i)
            parts.push_back(plain_attention(qs[i], ks[i], vs[i]));
          return at::cat(parts);
        },
        {exact_input({from.back(), heads, size}), exact_input({to.back(), heads, size}),
         exact_input({to.back(), heads, size})});
  }

  static void check_linear(int64_t rows, int64_t in, int64_t out, bool bias,
                           Activation activation) {
    Tensors inputs = {exact_input({rows, in}), exact_input({out, in})};
    if (bias) inputs.push_back(exact_input({out}));
    const auto bias_of = [&](const Tensors& all) { return bias ? all[2] : at::Tensor(); };
    expect_same_function(
        [&](const Tensors& all) { return linear(all[0], all[1], bias_of(all), activation); },
        [&](const Tensors& all) {
          const at::Tensor y = at::linear(all[0], all[1], bias_of(all));
          return activation == Activation::relu ? y.relu() : y;
        },
        inputs, 1);
  }

  static at::Tensor plain_gru(const at::Tensor& input, const at::Tensor& hidden,
                              const at::Tensor& state) {
    const Tensors i = input.chunk(3, 1), h = hidden.chunk(3, 1);
    const at::Tensor z = (i[1] + h[1]).sigmoid();
    return (1 - z) * (i[2] + (i[0] + h[0]).sigmoid() * h[2]).tanh() + z * state;
  }

  static SparseMatrix sparse_of(const at::Tensor& matrix, at::ScalarType type) {
    const at::Tensor rows = matrix.to_sparse().coalesce();
    const at::Tensor offsets = at::constant_pad_nd((matrix != 0).sum(1).cumsum(0), {1, 0});
    return {offsets.to(placement().device, at::kInt),
            rows.indices()[1].to(placement().device, at::kInt),
            placed(rows.values(), type).detach()};
  }

  static constexpr double kScale = 0.3;
};

TEST_P(Kernel, EachNodeIsContrastedWithItsPartnerGraph) {
  constexpr int64_t kWidth = 37;
  const std::vector<int64_t> sizes = {1, 70, 19, 105};
  PackedPairs packed;
  packed.pairs = 2;
  packed.graph_offsets = {0, 1, 71, 90, 195};
  packed.encoded_starts.resize(sizes.size());
  const PairBatch batch = upload(packed, placement());
  const auto plain = [&](const Tensors& x) {
    const Tensors graphs = x[1].split_with_sizes(sizes);
    Tensors contrasts;
    for (size_t own = 0; own < graphs.size(); ++own) {
      const at::Tensor& other = graphs[(own + 2) % 4];
      const at::Tensor cosines = at::cosine_similarity(graphs[own].unsqueeze(1), other, 2);
      contrasts.push_back(graphs[own] - (kScale * cosines).softmax(1).mm(other));
    }
    return at::cat({x[0], at::cat(contrasts)}, 1);
  };
  for (const auto form : {beside_contrast, composed_contrast}) {
    expect_same_function([&](const Tensors& x) { return form(x[0], x[1], batch, kScale); }, plain,
                         {exact_input({195, kWidth}), exact_input({195, kWidth})});
  }
}

TEST_P(Kernel, MessagesAreSummedOverEachNodesEdges) {
  constexpr int64_t kWidth = 37;
  const std::vector<int32_t> graphs = {0, 1, 20, 57};
  TypedEdges edges;
  for (int32_t graph = 0; graph < 3; ++graph) {
    const int32_t first = graphs[graph], nodes = graphs[graph + 1] - first;
    for (int32_t node = 0; node < nodes; ++node) {
      for (int32_t edge = 0; edge < node % 5; ++edge) {
        edges.sources.push_back(first + (7 * node + 3 * edge) % nodes);
        edges.types.push_back((node + edge) % kSeedEdgeTypes);
      }
      edges.offsets.push_back(edges.sources.size());
    }
  }
  const auto plain = [&](const Tensors& x) {
    Tensors sums(graphs.back(), at::zeros({kWidth}, at::kDouble));
    for (int32_t node = 0; node < graphs.back(); ++node) {
      for (int32_t at = edges.offsets[node]; at < edges.offsets[node + 1]; ++at) {
        sums[node] = sums[node] + (x[0][node].slice(0, 0, kWidth) +
                                   x[0][edges.sources[at]].slice(0, kWidth) + x[1][edges.types[at]])
                                      .relu();
      }
    }
    return at::stack(sums);
  };
  const at::Device device = placement().device;
  const EdgeBatch batch{at::tensor(edges.offsets).to(device), at::tensor(edges.sources).to(device),
                        at::tensor(edges.types).to(device)};
  const auto inputs = [&] {
    return Tensors{exact_input({graphs.back(), 2 * kWidth}), exact_input({kSeedEdgeTypes, kWidth})};
  };
  expect_same_function(
      [&](const Tensors& x) {
        return sum_messages(x[0], x[1], batch, upload_segments(graphs, device));
      },
      plain, inputs(), 1);
  expect_same_function([&](const Tensors& x) { return gather_messages(x[0], x[1], batch); }, plain,
                       inputs(), 1);
}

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

TEST_P(Kernel, AttentionTakesMoreSegmentsThanFlashAttentionsOffsetsReach) {
  if (placement().device.is_cpu()) GTEST_SKIP() << "only a CUDA kernel has that limit";
  // 128 x 2,100 x 32 x 256 is past 2^31. With one key, the result is its value.
  std::vector<int32_t> offsets(2'101);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Segments segments = upload_segments(offsets, placement().device);
  const auto ones = at::device(placement().device).dtype(placement().activations);
  const at::Tensor keys = at::zeros({segments.count(), 32, 256}, ones);
  const at::Tensor values = at::ones_like(keys).requires_grad_();
  segment_attention(keys, keys, values, segments, segments, 1).backward(at::ones_like(keys));
  EXPECT_TRUE(values.grad().equal(values));
}

TEST_P(Kernel, AttentionIsTheSameInGroupsOfLikeLength) {
  // Three sizes, with enough of the smaller ones to be worth their own calls.
  std::vector<int32_t> offsets = {0};
  for (int graph = 0; graph < 400; ++graph) {
    offsets.push_back(offsets.back() + (graph == 77       ? 1700
                                        : graph % 17 == 0 ? 130
                                                          : 1 + graph % 5));
  }
  const Segments graphs = upload_segments(offsets, placement().device);
  for (const size_t distance : {0, 200}) {
    const auto plan_of = distance == 0 ? AttentionPlan::within : AttentionPlan::across_halves;
    const AttentionPlan plan = plan_of(graphs, /*grouped=*/true);
    const at::Tensor places = at::arange(offsets.back(), at::device(placement().device));
    ASSERT_FALSE(plan.queries(places).equal(places));
    expect_same_function(
        [&](const Tensors& in) {
          return plan.restore(
              plan.attend(plan.queries(in[0]), plan.keys(in[1]), plan.keys(in[2]), kScale));
        },
        [&](const Tensors& in) {
          const auto qs = by_segment(in[0], offsets), ks = by_segment(in[1], offsets),
                     vs = by_segment(in[2], offsets);
          Tensors parts;
          for (size_t own = 0; own < qs.size(); ++own) {
            const size_t other = (own + distance) % qs.size();
            parts.push_back(plain_attention(qs[own], ks[other], vs[other]));
          }
          return at::cat(parts);
        },
        {exact_input({offsets.back(), 1, 8}), exact_input({offsets.back(), 1, 8}),
         exact_input({offsets.back(), 1, 8})});
  }
}

TEST_P(Kernel, LayerNormSumsItsWeightsGradientsOverManyRows) {
  expect_same_function([](const Tensors& in) { return normalise_rows(in[0], in[1], in[2]); },
                       [](const Tensors& in) { return at::layer_norm(in[0], {24}, in[1], in[2]); },
                       {exact_input({20'000, 24}), exact_input({24}), exact_input({24})}, 1);
}

TEST_P(Kernel, SetsAreSummedAtAnyWidth) {
  const std::vector<int32_t> offsets = {0, 1, 700};
  const NodeSets sets = upload_sets(offsets, placement().device);
  expect_same_function(
      [&](const Tensors& in) { return sum_sets(in[0], sets.nodes, sets.single_rows); },
      [&](const Tensors& in) { return at::stack({in[0][0], in[0].slice(0, 1).sum(0)}); },
      {exact_input({700, 300})});
}

TEST_P(Kernel, AttentionTakesAnyHeadSize) {
  check_attention({0, 5, 22}, {0, 19, 26}, 2, 13);
}

TEST_P(Kernel, AttentionReadsRowsWhereTheSourcesSay) {
  if (placement().device.is_cuda()) GTEST_SKIP() << "a GPU gathers the rows instead";
  // Graphs of 7, 51 and 4 rows. The second faces the first, and then the other way round or itself.
  for (const bool repeat : {false, true}) {
    const Segments queries = upload_segments({0, 51, repeat ? 102 : 58}, at::kCPU);
    const Segments keys = upload_segments({0, 7, 58}, at::kCPU);
    const Sources sources{{}, {7, repeat ? 7 : 0}, {0, 7}, repeat};
    expect_same_function(
        [&](const Tensors& in) {
          return cpu_attention(in[0], in[1], in[2], queries, keys, kScale, &sources);
        },
        [&](const Tensors& in) {
          const std::vector<int32_t> offsets = {0, 7, 58, 62};
          const auto qs = by_segment(in[0], offsets), ks = by_segment(in[1], offsets),
                     vs = by_segment(in[2], offsets);
          return at::cat({plain_attention(qs[1], ks[0], vs[0]),
                          plain_attention(qs[repeat ? 1 : 0], ks[1], vs[1])});
        },
        {exact_input({62, 2, 9}), exact_input({62, 2, 9}), exact_input({62, 2, 9})});
  }
}

TEST_P(Kernel, AttentionTakesAKeyWithACountAsSoManyEqualKeys) {
  if (placement().device.is_cuda()) GTEST_SKIP() << "a GPU does not merge twins";
  const Segments queries = upload_segments({0, 3, 20}, at::kCPU);
  Segments keys = upload_segments({0, 5, 126}, at::kCPU);
  keys.counts = at::randint(1, 5, {126}, at::kLong);
  const auto boundary = keys.counts.slice(0, 0, 5).sum().item<int64_t>();
  expect_same_function(
      [&](const Tensors& in) { return cpu_attention(in[0], in[1], in[2], queries, keys, kScale); },
      [&](const Tensors& in) {
        const auto repeated = [&](const at::Tensor& rows) {
          return rows.repeat_interleave(keys.counts, 0).tensor_split(at::IntArrayRef{boundary});
        };
        const Tensors qs = by_segment(in[0], queries.offsets), ks = repeated(in[1]),
                      vs = repeated(in[2]);
        return at::cat(
            {plain_attention(qs[0], ks[0], vs[0]), plain_attention(qs[1], ks[1], vs[1])});
      },
      {exact_input({20, 2, 7}), exact_input({126, 2, 7}), exact_input({126, 2, 7})});
}

TEST_P(Kernel, AttentionAmongSomeRowsIsThatOfThoseRowsGathered) {
  if (placement().device.is_cuda()) GTEST_SKIP() << "a GPU does not merge twins";
  Segments graphs = upload_segments({0, 1, 132, 199, 204}, at::kCPU);
  graphs.counts = at::randint(1, 5, {204}, at::kLong);
  // Each half has gaps, and the second lies before the first.
  const auto some_rows = [](int64_t count) {
    return at::randint(1, 3, {count}, at::kLong).cumsum(0);
  };
  const at::Tensor rows = at::cat({150 + some_rows(132), some_rows(72)});
  const at::NoGradGuard no_gradients;
  const at::Tensor exact = exact_input({3, 420, 2, 21}), in = placed(exact);
  const auto picked = [&](int part) {
    return by_segment(exact[part].index_select(0, rows), graphs.offsets);
  };
  const Tensors qs = picked(0), ks = picked(1), vs = picked(2);
  const Tensors counts = by_segment(graphs.counts, graphs.offsets);
  Tensors parts;
  for (size_t own = 0; own < qs.size(); ++own) {
    const size_t other = (own + 2) % 4;
    parts.push_back(plain_attention(qs[own], ks[other].repeat_interleave(counts[other], 0),
                                    vs[other].repeat_interleave(counts[other], 0)));
  }
  for (const CpuKernels* set : supported_cpu_kernels()) {
    SCOPED_TRACE(set->name);
    chosen_cpu_kernels() = set;
    expect_close(attention_among(in[0], in[1], in[2], rows, graphs, kScale), at::cat(parts));
  }
}

TEST_P(Kernel, LeanAttentionIsAttentionAmongTheProjections) {
  if (placement().device.is_cuda()) GTEST_SKIP() << "a GPU keeps the projections";
  // Two threads take two heads and then one.
  constexpr int64_t kHeads = 3, kSize = 8, kWidth = 19;
  Segments graphs = upload_segments({0, 1, 71, 90, 95}, at::kCPU);
  graphs.counts = at::randint(1, 4, {95}, at::kLong);
  const Tensors counts = by_segment(graphs.counts, graphs.offsets);
  const auto weight = [] {
    return (exact_input({kHeads * kSize, kWidth}) / 4).detach().requires_grad_();
  };
  for (const Faces faces : {Faces::itself, Faces::other_half}) {
    expect_same_function(
        [&](const Tensors& in) {
          return lean_attention(in[0], {in[1], in[2], in[3]}, kHeads, graphs, faces, kScale);
        },
        [&](const Tensors& in) {
          const auto project = [&](const at::Tensor& x, size_t which) {
            return at::linear(x, in[which]).view({-1, kHeads, kSize});
          };
          const Tensors xs = by_segment(in[0], graphs.offsets);
          Tensors parts;
          for (size_t own = 0; own < xs.size(); ++own) {
            const size_t other = faces == Faces::itself ? own : (own + 2) % 4;
            const at::Tensor faced = xs[other].repeat_interleave(counts[other], 0);
            parts.push_back(
                plain_attention(project(xs[own], 1), project(faced, 2), project(faced, 3)));
          }
          return at::cat(parts).flatten(1);
        },
        {exact_input({95, kWidth}), weight(), weight(), weight()}, 1);
  }
}

TEST_P(Kernel, LinearTakesOddSizes) {
  check_linear(1, 1, 1, true, Activation::none);
  check_linear(37, 13, 71, true, Activation::relu);
  check_linear(531, 129, 35, false, Activation::none);
}

TEST_P(Kernel, LinearTakesAWeightLargerThanTheCache) {
  check_linear(11, 601, 523, true, Activation::relu);
}

TEST_P(Kernel, GruGatesAreThoseOfTheEquations) {
  const at::Tensor saturating = exact_input({37, 63}).detach();
  saturating[0].fill_(512);
  saturating[1].fill_(-512);
  expect_same_function([](const Tensors& in) { return gru_gates(in[0], in[1], in[2]); },
                       [](const Tensors& in) { return plain_gru(in[0], in[1], in[2]); },
                       {saturating.requires_grad_(), exact_input({37, 63}), exact_input({37, 21})});
}

TEST_P(Kernel, GruGatesReadRowsWhereTheSourcesSay) {
  if (placement().device.is_cuda()) GTEST_SKIP() << "a GPU gathers the rows instead";
  const Sources sources{at::randint(29, {45}, at::kLong), {}, {}, true};
  expect_same_function([&](const Tensors& in) { return gru_gates(in[0], in[1], in[2], &sources); },
                       [&](const Tensors& in) {
                         return plain_gru(in[0], in[1].index_select(0, sources.rows),
                                          in[2].index_select(0, sources.rows));
                       },
                       {exact_input({45, 15}), exact_input({29, 15}), exact_input({29, 5})});
}

TEST_P(Kernel, ReadoutIsASoftmaxOverEachSet) {
  const std::vector<int32_t> offsets = {0, 1, 36, 171, 174};
  const Segments sets = upload_segments(offsets, placement().device);
  const Segments single_rows = upload_segments({0, 1, 2, 3, 4}, placement().device);
  expect_same_function(
      [&](const Tensors& in) { return readout(in[0], in[1], sets, single_rows); },
      [&](const Tensors& in) {
        Tensors reads;
        for (const at::Tensor& nodes : by_segment(in[0], offsets)) {
          reads.push_back(nodes.mv(in[1][std::ssize(reads)]).softmax(0).matmul(nodes));
        }
        return at::stack(reads);
      },
      {exact_input({174, 19}), (exact_input({4, 19}).detach() / 2).requires_grad_()}, 1);
}

TEST_P(Kernel, PeaksAreEachColumnsLargestValueInEachSet) {
  const std::vector<int32_t> offsets = {0, 1, 8, 40, 42};
  const Segments sets = upload_segments(offsets, placement().device);
  // Small whole numbers, whose sums are exact. A last column, by row, breaks their ties.
  const auto small = [](at::IntArrayRef shape) { return at::randint(-1, 2, shape, at::kDouble); };
  for (const auto& [in, out] : {std::pair{4, 37}, {2, 300}}) {
    const at::Tensor nodes = at::cat({small({42, in}), at::arange(42).unsqueeze(1) % 32 / 32}, 1);
    const at::Tensor weight = at::cat({small({out, in}), at::ones({out, 1})}, 1);
    expect_same_function(
        [&](const Tensors& all) { return linear_peaks(all[0], all[1], all[2], sets); },
        [&](const Tensors& all) {
          Tensors peaks;
          for (const at::Tensor& set : by_segment(at::linear(all[0], all[1], all[2]), offsets))
            peaks.push_back(set.amax(0));
          return at::stack(peaks);
        },
        {nodes.requires_grad_(), weight.requires_grad_(), small({out}).requires_grad_()}, 1);
  }
}

TEST_P(Kernel, TableProductIsADenseProduct) {
  const at::Tensor matrix = exact_input({31, 17}).detach() * (at::rand({31, 17}) < 0.2);
  const SparseMatrix sparse = sparse_of(matrix, placement().weights());
  expect_same_function([&](const Tensors& in) { return table_product(sparse, in[0]); },
                       [&](const Tensors& in) { return matrix.mm(in[0]); }, {exact_input({17, 19})},
                       0);
}

TEST_P(Kernel, ANanIsNeverLost) {
  const at::Tensor x = placed(at::ones({3, 8})).detach();
  x[1][2] = std::numeric_limits<float>::quiet_NaN();
  const Segments all = upload_segments({0, 3}, placement().device);
  const at::Tensor heads = x.unsqueeze(1), ones = at::ones_like(heads), gates = x.repeat({1, 3});
  const at::Tensor weight = placed(at::ones({5, 8}), placement().weights());
  for (const at::Tensor& result :
       {segment_attention(ones, heads, ones, all, all, 1),
        gru_gates(gates, gates, at::ones_like(x)), linear(x, weight, {}, Activation::relu)}) {
    EXPECT_TRUE(result.isnan().any().item<bool>());
  }
}

TEST_P(Kernel, AttentionTakesOneQueryForEachSegment) {
  check_attention({0, 1, 2, 3}, {0, 3, 260, 271}, 1, 128);
  check_attention({0, 1, 2}, {0, 9, 40}, 1, 320);
}

TEST_P(Kernel, SymmetricProductIsADenseProduct) {
  const at::Tensor half = exact_input({23, 23}).detach().triu() * (at::rand({23, 23}) < 0.2);
  const at::Tensor matrix = half + half.triu(1).t();
  const SparseMatrix sparse = sparse_of(matrix, placement().activations);
  expect_same_function([&](const Tensors& in) { return symmetric_product(sparse, in[0]); },
                       [&](const Tensors& in) { return matrix.mm(in[0]); },
                       {exact_input({23, 11})});
}

TEST_P(Kernel, ConvolutionsAreDenseProductsOneAfterAnother) {
  // Few, small whole numbers keep every sum exact, so that no rounding flips a ReLU.
  const auto signs = [](at::IntArrayRef shape, double share) {
    return at::randint(-1, 2, shape, at::kDouble) * (at::rand(shape) < share);
  };
  const at::Tensor half = signs({23, 23}, 0.1).triu(1), matrix = half + half.t() + at::eye(23);
  const SparseMatrix sparse = sparse_of(matrix, placement().activations);
  for (const auto& [width, sums_layers] : {std::pair{11, true}, {70, true}, {70, false}}) {
    Tensors inputs = {signs({23, width}, 1).requires_grad_()};
    while (inputs.size() < 4) inputs.push_back(signs({width, width}, 4.0 / width).requires_grad_());
    expect_same_function(
        [&](const Tensors& in) {
          return convolve(in[0], sparse, {in.begin() + 1, in.end()}, sums_layers);
        },
        [&](const Tensors& in) {
          Tensors states = {in[0]};
          for (const at::Tensor& weight : std::span(in).subspan(1))
            states.push_back(matrix.mm(states.back()).mm(weight.t()).relu());
          return sums_layers ? states[1] + states[2] + states[3] : states[3];
        },
        inputs, 1);
  }
}

TEST_P(Kernel, AMaskedSumTakesEachRowsOwnMask) {
  const at::Tensor tape = at::randint(2, {60}, at::kDouble),
                   places = at::randint(40, {50}, at::kInt);
  const auto masks = [](const at::Tensor& values) { return values.as_strided({40, 21}, {1, 1}); };
  expect_same_function(
      [&](const Tensors& in) {
        return masked_sum(in[0], in[1], 1.25, masks(placed(tape).detach()),
                          places.to(placement().device));
      },
      [&](const Tensors& in) { return in[0] + 1.25 * in[1] * masks(tape).index({places}); },
      {exact_input({50, 21}), exact_input({50, 21})});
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
