#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "runtime/placement.h"

namespace magnet {

using NamedTensors = std::map<std::string, at::Tensor>;

// What an optimiser must know of a weight.
struct Tags {
  // It has a row for each of the vocabulary's, and only those that a batch names get a gradient.
  bool sparse_rows = false;
  bool decays = false;
  bool frozen = false;
};

// A model's weights by name. Once placed, they are views into one flat buffer, so that a broadcast,
// an all-reduce or an optimiser step is a single call.
class Parameters {
 public:
  struct Entry {
    std::string name;
    at::Tensor weight;
    Tags tags;
    int64_t offset = 0;

    // Its part of a buffer that is laid out like flat().
    at::Tensor part_of(const at::Tensor& buffer) const;
  };

  explicit Parameters(uint64_t seed);

  // Vectorised kernels need each weight to start on a boundary. The gaps stay zero.
  static constexpr int64_t aligned(int64_t offset) { return (offset + 63) / 64 * 64; }

  // Each declares a weight and returns the handle that a layer keeps. Uniform matrices decay.
  at::Tensor uniform(const std::string& name, at::IntArrayRef shape, double bound);
  at::Tensor constant(const std::string& name, at::IntArrayRef shape, double value);

  // Called once, after the last declaration.
  void place(const Placement& placement);

  const at::Tensor& flat() const { return flat_; }
  int64_t count() const;

  // In the order of flat(), which has the weights with sparse rows first.
  const std::vector<Entry>& entries() const { return entries_; }

  // From now on it gets no gradient.
  void freeze(const std::string& name);

  // Makes backward passes add into `buffer`, which is laid out like flat().
  void collect_gradients_in(const at::Tensor& buffer);

  // The parts of a buffer that is laid out like flat(), each under `prefix` and its weight's name.
  NamedTensors views(const at::Tensor& buffer, const std::string& prefix = "") const;

  // The inverse of views(). A missing or misshapen tensor is an InputError that names `origin`.
  void fill(const at::Tensor& buffer, const NamedTensors& tensors, const std::string& origin,
            const std::string& prefix = "") const;

 private:
  friend class Table;  // the one layer that keeps to sparse rows

  at::Tensor normal(const std::string& name, at::IntArrayRef shape, double deviation, Tags tags);
  at::Tensor add(const std::string& name, at::Tensor weight, Tags tags);

  at::Generator generator_;
  std::vector<Entry> entries_;
  at::Tensor flat_;
};

}  // namespace magnet
