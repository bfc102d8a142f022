#pragma once

#include <ATen/core/Tensor.h>

#include <stdexcept>

#include "models/batch.h"
#include "models/inputs/costs.h"
#include "models/parameters.h"

namespace magnet {

struct Encodings {
  at::Tensor states;                         // from Model::encode
  std::vector<at::Tensor> projections = {};  // from Model::project, or none
};

// Node i attends to the nodes j of its partner graph by the softmax of queries[i] · keys[j]. Both
// are [nodes of the pairs, heads, size].
struct CrossAttention {
  at::Tensor queries, keys;
};

// The most GPU memory that one node of a pass takes, from which the size of a pass follows.
struct NodeBytes {
  int64_t training = 0;   // all that the backward pass needs
  int64_t embedding = 0;  // the same, without match()
  int64_t scoring = 0;
};

// A clone detector, as training and evaluation see it.
class Model {
 public:
  explicit Model(uint64_t seed) : parameters_(seed) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  // [nodes, encoding_width()]. A fragment's rows do not depend on what else is in the batch.
  virtual at::Tensor encode(const GraphBatch& graphs) const = 0;
  virtual int64_t encoding_width() const = 0;

  // One vector for each fragment, from its own states alone. Clones have a high cosine. A model
  // that offers none has the width zero.
  virtual at::Tensor embed(const at::Tensor& /*states*/, const NodeSets& /*fragments*/) const {
    throw std::logic_error("this model has no embedding");
  }
  virtual int64_t embedding_width() const { return 0; }
  // The widths of its parts, end to end, if each is an embedding in its own right.
  virtual std::vector<int64_t> embedding_parts() const { return {}; }

  // What match() would otherwise compute from a fragment's states for each of its pairs, a row for
  // each node. It may be nothing.
  virtual std::vector<at::Tensor> project(const at::Tensor& /*states*/) const { return {}; }

  // [pairs] scores from -1 to 1, higher for clones. By default the cosine of the two embeddings.
  virtual at::Tensor match(const Encodings& encodings, const PairBatch& pairs) const;

  // Whether the model's score for a pair is that of its own match(). Otherwise it is the default
  // one, which needs only the embeddings: the model has no other, or training has left it out.
  bool matches() const { return has_own_match() && !skips_matching_; }
  void skip_matching(bool skips) { skips_matching_ = skips; }
  at::Tensor score(const Encodings& encodings, const PairBatch& pairs) const {
    return matches() ? match(encodings, pairs) : Model::match(encodings, pairs);
  }

  virtual NodeBytes node_bytes() const = 0;
  virtual Costs costs() const { return {}; }

  // The last that match() computes, to show to people. Undefined if the model has none.
  virtual CrossAttention cross_attention(const at::Tensor& /*states*/,
                                         const PairBatch& /*pairs*/) const {
    return {};
  }

  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }

 private:
  // False only saves time, in a model that does not override match().
  virtual bool has_own_match() const { return true; }

  Parameters parameters_;
  bool skips_matching_ = false;
};

}  // namespace magnet
