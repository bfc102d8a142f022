#include "models/kernels/upload.h"

#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>

#include <algorithm>
#include <numeric>

#include "models/inputs/offset.h"

namespace magnet {
namespace {

// Converts with a plain loop: an ATen copy would start a team of threads beside the caller's.
template <class Stored, class Given>
at::Tensor upload_as(std::span<const Given> values, at::Device device) {
  const c10::DeviceGuard guard(device);
  const at::Tensor host =
      at::empty({std::ssize(values)}, at::dtype<Stored>().pinned_memory(device.is_cuda()));
  std::ranges::copy(values, host.template data_ptr<Stored>());
  return host.to(device, /*non_blocking=*/true);
}

}  // namespace

at::Tensor upload_int32(std::span<const int32_t> values, at::Device device) {
  return upload_as<int32_t>(values, device);
}

at::Tensor upload_bits(std::span<const uint64_t> values, at::Device device) {
  return upload_as<int64_t>(values, device);
}

at::Tensor upload_indices(std::span<const int32_t> indices, at::Device device) {
  return upload_as<int64_t>(indices, device);
}

at::Tensor upload_reals(std::span<const double> values, at::Device device, at::ScalarType type) {
  if (type == at::kBFloat16) return upload_as<at::BFloat16>(values, device);
  return type == at::kDouble ? upload_as<double>(values, device) : upload_as<float>(values, device);
}

Segments upload_segments(std::vector<int32_t> offsets, at::Device device) {
  at::Tensor on_device = upload_int32(offsets, device);
  return {std::move(offsets), std::move(on_device)};
}

void Stretches::add(int32_t first_row, int32_t rows) {
  shifts_.push_back(first_row - offsets_.back());
  offsets_.push_back(as_offset(int64_t{offsets_.back()} + rows));
}

Stretches::Spelt Stretches::spell(at::Device device) const {
  const int64_t total = offsets_.back();
  // Given the size of its result, repeat_interleave need not wait for the device.
  const at::Tensor stretch =
      at::repeat_interleave(upload_int32(offsets_, device).diff(), std::optional(total));
  const at::Tensor shifts = upload_int32(shifts_, device);
  return {at::arange(total, shifts.options()).add_(shifts.index_select(0, stretch)), stretch,
          shifts};
}

at::Tensor Stretches::rows(at::Device device) const {
  if (!device.is_cpu()) return spell(device).rows;
  at::Tensor rows = at::empty({offsets_.back()}, at::kLong);
  auto* const first = rows.data_ptr<int64_t>();
  for (size_t i = 0; i < shifts_.size(); ++i) {
    std::iota(first + offsets_[i], first + offsets_[i + 1], offsets_[i] + shifts_[i]);
  }
  return rows;
}

}  // namespace magnet
