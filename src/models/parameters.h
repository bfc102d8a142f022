#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "runtime/placement.h"

namespace magnet {

using NamedTensors = std::map<std::string, at::Tensor>;

// A model's weights by name. Once placed, they are views into one flat buffer, so that a broadcast,
// an all-reduce or an optimiser step is a single call.
class Parameters {
 public:
  explicit Parameters(uint64_t seed);

  // Each declares a weight and returns the handle that a layer keeps.
  at::Tensor uniform(const std::string& name, at::IntArrayRef shape, double bound);
  at::Tensor constant(const std::string& name, at::IntArrayRef shape, double value);

  // The embedding table, normally distributed. It comes first, and only the rows that a batch's
  // features name may get a gradient.
  at::Tensor table(const std::string& name, at::IntArrayRef shape, double deviation);

  // Called once, after the last declaration.
  void place(const Placement& placement);

  const at::Tensor& flat() const { return flat_; }
  int64_t count() const;

  // The table's part of a buffer that is laid out like flat(): its beginning.
  at::Tensor table_of(const at::Tensor& buffer) const { return entries_.front().part_of(buffer); }

  // Makes backward passes add into `buffer`, which is laid out like flat().
  void collect_gradients_in(const at::Tensor& buffer);

  // The parts of a buffer that is laid out like flat(), each under `prefix` and its weight's name.
  NamedTensors views(const at::Tensor& buffer, const std::string& prefix = "") const;

  // The inverse of views(). A missing or misshapen tensor is an InputError that names `origin`.
  void fill(const at::Tensor& buffer, const NamedTensors& tensors, const std::string& origin,
            const std::string& prefix = "") const;

 private:
  struct Entry {
    std::string name;
    at::Tensor weight;
    int64_t offset;

    at::Tensor part_of(const at::Tensor& buffer) const;
  };

  at::Tensor add(const std::string& name, at::Tensor weight);

  at::Generator generator_;
  std::vector<Entry> entries_;
  int64_t flat_size_ = 0;
  at::Tensor flat_;
};

}  // namespace magnet
