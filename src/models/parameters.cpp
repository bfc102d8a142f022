#include "models/parameters.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <fmt/ranges.h>

#include "base/error.h"

namespace magnet {
namespace {

// Vectorised kernels need each weight to start on a boundary. The gaps stay zero.
constexpr int64_t kAlignment = 64;

}  // namespace

at::Tensor Parameters::Entry::part_of(const at::Tensor& buffer) const {
  return buffer.narrow(0, offset, weight.numel()).view(weight.sizes());
}

Parameters::Parameters(uint64_t seed) : generator_(at::detail::createCPUGenerator(seed)) {}

at::Tensor Parameters::uniform(const std::string& name, at::IntArrayRef shape, double bound) {
  return add(name, at::empty(shape).uniform_(-bound, bound, generator_));
}

at::Tensor Parameters::table(const std::string& name, at::IntArrayRef shape, double deviation) {
  TORCH_CHECK(entries_.empty(), "the table comes first");
  return add(name, at::empty(shape).normal_(0, deviation, generator_));
}

at::Tensor Parameters::constant(const std::string& name, at::IntArrayRef shape, double value) {
  return add(name, at::full(shape, value));
}

at::Tensor Parameters::add(const std::string& name, at::Tensor weight) {
  entries_.push_back({name, weight, flat_size_});
  flat_size_ += (weight.numel() + kAlignment - 1) / kAlignment * kAlignment;
  return weight;
}

void Parameters::place(const Placement& placement) {
  flat_ = at::zeros({flat_size_}, at::device(placement.device).dtype(placement.weights()));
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
    entry.weight.requires_grad_().mutable_grad() = entry.part_of(buffer);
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
