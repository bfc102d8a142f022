#pragma once

#include <ATen/core/Tensor.h>

#include <span>

namespace magnet {

// The random draws of Packer::pack_graphs, made on a device, bit for bit. Each depends only on the
// seed, a fragment and a number, so all are made at once.
class DeviceDraws {
 public:
  DeviceDraws(uint64_t dropout_seed, std::span<const uint32_t> fragments, at::Device device);

  // `fragment` holds places in that list, and `node` the nodes' places in their fragments.
  at::Tensor masks(const at::Tensor& fragment, const at::Tensor& node) const;
  at::Tensor hides(const at::Tensor& fragment, const at::Tensor& token, double share) const;

 private:
  at::Tensor seeds_;         // of each fragment
  at::Tensor mask_streams_;  // the state of a Random with that seed
};

}  // namespace magnet
