#include "models/compaction.h"

#include <ATen/ATen.h>

#include <limits>

#include "base/error.h"

namespace magnet {
namespace {

constexpr const char* kScaleSuffix = "/scale";
constexpr int64_t kLeastCompactedColumns = 32;

}  // namespace

NamedTensors compacted(const NamedTensors& weights) {
  NamedTensors stored;
  for (const auto& [name, weight] : weights) {
    const at::Tensor values = weight.detach().to(at::kFloat);
    stored[name] = values;
    if (values.dim() != 2 || values.size(1) < kLeastCompactedColumns) continue;
    const at::Tensor scale =
        (values.abs().amax(1, /*keepdim=*/true) / std::numeric_limits<int8_t>::max())
            .clamp_min(std::numeric_limits<float>::min());
    stored[name] = (values / scale).round().to(at::kChar);
    stored[name + kScaleSuffix] = scale;
  }
  return stored;
}

NamedTensors expanded(NamedTensors stored, const std::string& origin) {
  for (auto& [name, tensor] : stored) {
    if (tensor.scalar_type() != at::kChar) continue;
    const auto scale = stored.extract(name + kScaleSuffix);
    if (!scale || tensor.dim() != 2 || !scale.mapped().sizes().equals({tensor.size(0), 1}))
      throw InputError("{} lacks the scale of each row of its tensor {}", origin, name);
    tensor = tensor.to(at::kFloat).mul_(scale.mapped());
  }
  return stored;
}

}  // namespace magnet
