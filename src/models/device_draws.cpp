#include "models/device_draws.h"

#include <ATen/ATen.h>

#include <bit>
#include <cmath>

#include "base/random.h"
#include "models/inputs/packing.h"
#include "models/kernels/upload.h"

namespace magnet {
namespace {

// ATen has no arithmetic on uint64. Sums and products wrap alike in int64, but a shift brings in
// the sign.
at::Tensor top_bits(const at::Tensor& bits, int count) {
  return at::bitwise_right_shift(bits, 64 - count).bitwise_and_((int64_t{1} << count) - 1);
}

// As in base/random.h, in place.
at::Tensor scramble_all(const at::Tensor& bits) {
  for (const auto& [shift, factor] : kScrambleRounds) {
    bits.bitwise_xor_(top_bits(bits, 64 - shift));
    if (factor != 1) bits.mul_(static_cast<int64_t>(factor));
  }
  return bits;
}

at::Tensor mix_all(const at::Tensor& seeds, const at::Tensor& values) {
  return scramble_all(values.to(at::kLong, false, /*copy=*/true)
                          .add_(1)
                          .mul_(static_cast<int64_t>(kMixStride))
                          .add_(seeds));
}

}  // namespace

DeviceDraws::DeviceDraws(uint64_t dropout_seed, std::span<const uint32_t> fragments,
                         at::Device device) {
  std::vector<uint64_t> seeds, streams;
  for (const uint32_t fragment : fragments) {
    seeds.push_back(mix(dropout_seed, fragment));
    streams.push_back(mix(0, seeds.back()));
  }
  seeds_ = upload_bits(seeds, device);
  mask_streams_ = upload_bits(streams, device);
}

// Random(seed).below(kDropoutMasks), for the node-th time.
at::Tensor DeviceDraws::masks(const at::Tensor& fragment, const at::Tensor& node) const {
  static_assert(std::has_single_bit<uint32_t>(kDropoutMasks));
  const at::Tensor drawn = mix_all(mask_streams_.index_select(0, fragment), node);
  return top_bits(drawn, std::countr_zero<uint32_t>(kDropoutMasks)).to(at::kInt);
}

// Random(mix(seed, token)).fraction() < share.
at::Tensor DeviceDraws::hides(const at::Tensor& fragment, const at::Tensor& token,
                              double share) const {
  constexpr int kDigits = std::numeric_limits<double>::digits;
  constexpr auto kStride = static_cast<int64_t>(kMixStride);
  const at::Tensor seed = mix_all(seeds_.index_select(0, fragment), token);
  const at::Tensor stream = scramble_all(seed.add_(1).mul_(kStride));
  const at::Tensor drawn = scramble_all(stream.add_(kStride));
  return top_bits(drawn, kDigits) < static_cast<int64_t>(std::ceil(std::ldexp(share, kDigits)));
}

}  // namespace magnet
