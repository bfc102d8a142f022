#pragma once

#include <vector>

#include "models/kernels/segments.h"

namespace magnet {

// Which graphs of a packed batch attend to which, and in which calls of the kernel.
//
// FlashAttention launches as many blocks for each graph of a call as its longest needs. Graphs of
// code differ a thousandfold, so one call for all would launch mostly empty blocks. A plan may
// therefore sort the graphs into groups of like size, with a call for each. Rows are put in that
// order before they are projected, while they are narrow:
//
//   restore(attend(project(queries(x)), project(keys(x)), ...))
class AttentionPlan {
 public:
  AttentionPlan() = default;

  // Each graph attends to itself.
  static AttentionPlan within(const Segments& graphs, bool grouped);
  // Each graph of the first half attends to its like in the second half, and the other way round.
  static AttentionPlan across_halves(const Segments& graphs, bool grouped);

  bool is_within() const { return first_key_ == 0; }

  // The batch's rows, in the order in which attend() takes them.
  at::Tensor queries(const at::Tensor& rows) const;
  at::Tensor keys(const at::Tensor& rows) const;

  // See segment_attention. With `sources`, for CPUs only, the operands are read where those say.
  at::Tensor attend(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, double scale,
                    const Sources* sources = nullptr) const;

  // From the order of the queries back to that of the batch.
  at::Tensor restore(const at::Tensor& rows) const;

 private:
  struct Call {
    Segments queries, keys;
  };
  struct Order {
    at::Tensor rows;    // of the batch, in this order
    at::Tensor places;  // the inverse
  };

  AttentionPlan(const Segments& graphs, int64_t partner_distance, bool grouped);

  std::vector<Call> calls_;
  int64_t first_key_ = 0;  // the row that the first graph's keys start at
  Order query_order_;      // both undefined for a single call
  Order key_order_;
};

}  // namespace magnet
