// FlashAttention 2 and the memory-efficient kernel for packed sequences, with the limits, the
// roundings and the working memory of the real ones.

#include <ATen/ATen.h>

#include <limits>
#include <span>

#include "emulated_gpu/cuda_kernels.h"
#include "emulated_gpu/ledger.h"
#include "emulated_gpu/memory.h"

namespace magnet::emulated {
namespace {

using torch::jit::Stack;

// Of FlashAttention's blocks, at the head sizes that magnet's configs have.
constexpr int64_t kBlockRows = 128;
constexpr int64_t kLargestGridSide = 65'535;

int64_t rounded_up(int64_t size, int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// The sequences of the queries, or those of the keys.
struct Sequences {
  Sequences(const at::Tensor& cumulative, int64_t stated_longest, int64_t rows)
      : longest(stated_longest) {
    TORCH_CHECK(cumulative.scalar_type() == at::kInt && cumulative.is_contiguous(),
                "cumulative lengths must be contiguous int32");
    ends = {cumulative.const_data_ptr<int32_t>(), static_cast<size_t>(cumulative.numel())};
    TORCH_CHECK(count() <= kLargestGridSide, "CUDA error: invalid configuration argument");
    // A real kernel would leave rows unwritten, or run past them.
    TORCH_CHECK(ends.front() == 0 && ends.back() == rows, "the sequences do not cover the rows");
    for (int64_t i = 0; i < count(); ++i) {
      TORCH_CHECK(length(i) > 0 && length(i) <= longest,
                  "a sequence is empty, or past the longest");
    }
  }

  int64_t count() const { return std::ssize(ends) - 1; }
  int64_t length(int64_t i) const { return ends[i + 1] - ends[i]; }

  // [heads, rows of the sequence, ...]
  at::Tensor part(const at::Tensor& rows, int64_t i) const {
    return rows.narrow(0, ends[i], length(i)).transpose(0, 1);
  }

  // The grid has a block for each tile of the longest sequence, in every sequence and head.
  void record_grid(int64_t heads) const {
    int64_t used = 0;
    for (int64_t i = 0; i < count(); ++i) used += rounded_up(length(i), kBlockRows) / kBlockRows;
    const int64_t all = count() * rounded_up(longest, kBlockRows) / kBlockRows;
    record([&](Usage& total) {
      total.attention_blocks += all * heads;
      total.empty_attention_blocks += (all - used) * heads;
    });
  }

  std::span<const int32_t> ends;
  int64_t longest;
};

// Products are summed in fp32, but their operands have the type of the inputs.
class Attention {
 public:
  // `names` are those of both cumulative lengths, and then of both longest ones.
  Attention(const Call& call, const std::array<const char*, 4>& names)
      : queries(call.tensor(names[0]), call[names[2]].toInt(), call.tensor("query").size(-3)),
        keys(call.tensor(names[1]), call[names[3]].toInt(), call.tensor("key").size(-3)),
        type_(call.tensor("query").scalar_type()),
        q_(operand(call, "query")),
        k_(operand(call, "key")),
        v_(operand(call, "value")),
        scale_(call["scale"].toDouble()) {
    TORCH_CHECK(queries.count() == keys.count() && call["dropout_p"].toDouble() == 0);
  }

  int64_t rows() const { return q_.size(0); }
  int64_t heads() const { return q_.size(1); }
  int64_t size() const { return q_.size(2); }

  at::Tensor forward() const {
    const at::Tensor out = at::empty_like(q_);
    for (int64_t i = 0; i < queries.count(); ++i) {
      const at::Tensor weights = logits(i);
      weights.sub_(weights.amax(2, true)).exp_();
      queries.part(out, i).copy_(narrowed(weights).bmm(keys.part(v_, i)) / weights.sum(2, true));
    }
    return out.to(type_);
  }

  std::array<at::Tensor, 3> backward(const at::Tensor& given, const at::Tensor& out) const {
    const at::Tensor d_out = given.reshape(q_.sizes()).to(at::kFloat);
    // From the rounded result, which is where a narrow type costs most.
    const at::Tensor along = (d_out * out.reshape(q_.sizes())).sum(2, true);
    const at::Tensor d_q = at::empty_like(q_), d_k = at::empty_like(k_), d_v = at::empty_like(v_);
    for (int64_t i = 0; i < queries.count(); ++i) {
      const at::Tensor shares = logits(i).softmax(2), d_rows = queries.part(d_out, i);
      const at::Tensor d_logits =
          narrowed(d_rows.bmm(keys.part(v_, i).mT()).sub_(queries.part(along, i)).mul_(shares));
      keys.part(d_v, i).copy_(narrowed(shares).mT().bmm(d_rows));
      queries.part(d_q, i).copy_(d_logits.bmm(keys.part(k_, i)));
      keys.part(d_k, i).copy_(d_logits.mT().bmm(queries.part(q_, i)));
    }
    return {d_q.mul_(scale_).to(type_), d_k.mul_(scale_).to(type_), d_v.to(type_)};
  }

  Sequences queries, keys;

 private:
  at::Tensor operand(const Call& call, const char* name) const {
    const at::Tensor given = call.tensor(name);
    const at::Tensor rows = given.dim() == 4 ? given.squeeze(0) : given;
    TORCH_CHECK(rows.dim() == 3 && rows.scalar_type() == type_, name, " has another shape or type");
    TORCH_CHECK(rows.size(2) % 8 == 0 && rows.stride(2) == 1 && rows.stride(0) % 8 == 0 &&
                    reinterpret_cast<uintptr_t>(rows.const_data_ptr()) % 16 == 0,
                name, " is not correctly aligned");
    return rows.to(at::kFloat);
  }

  at::Tensor logits(int64_t i) const {
    return queries.part(q_, i).bmm(keys.part(k_, i).mT()).mul_(scale_);
  }

  at::Tensor narrowed(const at::Tensor& values) const { return values.to(type_).to(at::kFloat); }

  at::ScalarType type_;
  at::Tensor q_, k_, v_;
  double scale_;
};

Attention flash_attention(const Call& call) {
  TORCH_CHECK(call.tensor("query").scalar_type() == at::kBFloat16,
              "FlashAttention only supports fp16 and bf16");
  TORCH_CHECK(call.tensor("query").size(2) <= 256, "FlashAttention only supports heads up to 256");
  return {call, {"cum_seq_q", "cum_seq_k", "max_q", "max_k"}};
}

Attention efficient_attention(const Call& call) {
  return {call, {"cu_seqlens_q", "cu_seqlens_k", "max_seqlen_q", "max_seqlen_k"}};
}

at::Tensor unused_result() {
  return at::zeros({}, at::kLong);
}

Stack flash_forward(const Call& call) {
  const Attention attention = flash_attention(call);
  attention.queries.record_grid(attention.heads());
  return {attention.forward(), at::zeros({attention.heads(), attention.rows()}), unused_result(),
          unused_result(), unused_result()};
}

Stack flash_backward(const Call& call) {
  const Attention attention = flash_attention(call);
  attention.keys.record_grid(attention.heads());
  const int64_t sums = (attention.rows() + kBlockRows * attention.queries.count()) *
                       attention.heads() * rounded_up(attention.size(), 32);
  TORCH_CHECK(sums <= std::numeric_limits<int32_t>::max(), "an offset of FlashAttention overflows");
  const Reservation working_memory(sums * sizeof(float));
  const auto [d_q, d_k, d_v] = attention.backward(call.tensor("grad_out"), call.tensor("out"));
  return {d_q, d_k, d_v};
}

Stack efficient_forward(const Call& call) {
  const Attention attention = efficient_attention(call);
  const Sequences& queries = attention.queries;
  const int64_t log_sums =
      call["compute_log_sumexp"].toBool() ? rounded_up(queries.longest, 32) : 0;
  return {attention.forward().unsqueeze(0),
          at::zeros({queries.count(), attention.heads(), log_sums}),
          unused_result(),
          unused_result(),
          queries.longest,
          attention.keys.longest};
}

Stack efficient_backward(const Call& call) {
  TORCH_CHECK(call.tensor("logsumexp").numel() > 0, "the forward pass kept no logsumexp");
  const Attention attention = efficient_attention(call);
  const Reservation working_memory(attention.queries.count() *
                                   rounded_up(attention.queries.longest, 64) * attention.heads() *
                                   rounded_up(attention.size(), 64) * sizeof(float));
  const auto [d_q, d_k, d_v] = attention.backward(call.tensor("grad_out_"), call.tensor("out"));
  return {d_q.unsqueeze(0), d_k.unsqueeze(0), d_v.unsqueeze(0), at::Tensor()};
}

}  // namespace

CudaKernels attention_kernels() {
  return {{"aten::_flash_attention_forward", flash_forward},
          {"aten::_flash_attention_backward", flash_backward},
          {"aten::_efficient_attention_forward", efficient_forward},
          {"aten::_efficient_attention_backward", efficient_backward}};
}

}  // namespace magnet::emulated
