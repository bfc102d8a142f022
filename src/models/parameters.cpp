#include "models/parameters.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"

namespace magnet {

at::Tensor Parameters::Entry::part_of(const at::Tensor& buffer) const {
  return buffer.narrow(0, offset, weight.numel()).view(weight.sizes());
}

Parameters::Parameters(uint64_t seed) : generator_(at::detail::createCPUGenerator(seed)) {}

at::Tensor Parameters::uniform(const std::string& name, at::IntArrayRef shape, double bound) {
  return add(name, at::empty(shape).uniform_(-bound, bound, generator_),
             {.decays = shape.size() > 1});
}

at::Tensor Parameters::normal(const std::string& name, at::IntArrayRef shape, double deviation,
                              Tags tags) {
  return add(name, at::empty(shape).normal_(0, deviation, generator_), tags);
}

at::Tensor Parameters::constant(const std::string& name, at::IntArrayRef shape, double value) {
  return add(name, at::full(shape, value), {});
}

at::Tensor Parameters::add(const std::string& name, at::Tensor weight, Tags tags) {
  TORCH_CHECK(std::ranges::count(entries_, name, &Entry::name) == 0, "two weights are ", name);
  entries_.push_back({name, weight, tags});
  return weight;
}

void Parameters::freeze(const std::string& name) {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  TORCH_CHECK(entry != entries_.end(), "no weight is ", name);
  entry->tags.frozen = true;
}

void Parameters::place(const Placement& placement) {
  std::ranges::stable_partition(entries_, [](const Entry& one) { return one.tags.sparse_rows; });
  int64_t size = 0;
  for (Entry& entry : entries_) {
    entry.offset = size;
    size += aligned(entry.weight.numel());
  }
  flat_ = at::zeros({size}, at::device(placement.device).dtype(placement.weights()));
  for (const Entry& entry : entries_) {
    entry.weight.set_data(entry.part_of(flat_).copy_(entry.weight));
  }
}

int64_t Parameters::count() const {
  int64_t total = 0;
  for (const Entry& entry : entries_) total += entry.weight.numel();
  return total;
}

void Parameters::collect_gradients_in(const at::Tensor& buffer) {
  for (const Entry& entry : entries_) {
    const bool learns = !entry.tags.frozen;
    entry.weight.requires_grad_(learns).mutable_grad() =
        learns ? entry.part_of(buffer) : at::Tensor();
  }
}

NamedTensors Parameters::views(const at::Tensor& buffer, const std::string& prefix) const {
  NamedTensors named;
  for (const Entry& entry : entries_) named[prefix + entry.name] = entry.part_of(buffer);
  return named;
}

void Parameters::fill(const at::Tensor& buffer, const NamedTensors& tensors,
                      const std::string& origin, const std::string& prefix) const {
  for (const auto& [name, view] : views(buffer, prefix)) {
    const auto stored = tensors.find(name);
    if (stored == tensors.end() || stored->second.sizes() != view.sizes()) {
      throw InputError("{} lacks the tensor {} of shape {}", origin, name, view.sizes().vec());
    }
    view.copy_(stored->second);
  }
}

}  // namespace magnet
