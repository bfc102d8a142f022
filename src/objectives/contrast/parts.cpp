#include "objectives/contrast/parts.h"

#include <ATen/ATen.h>

namespace magnet {
namespace {

constexpr double kLeastSquare = 1e-8;
constexpr double kLexicalTemperature = 0.05;
// Strong enough to outweigh what the objective itself wants of the gate.
constexpr double kPullToShare = 50;

at::Tensor shares_of(const at::Tensor& part) {
  return part.square().sum(1, /*keepdim=*/true) + kLeastSquare;
}

at::Tensor at_length_one(const at::Tensor& part) {
  return part * shares_of(part).rsqrt();
}

}  // namespace

void PartOptions::declare(Schema& schema) {
  schema.real("loss.part_weight", weight, kNotNegative);
  schema.real("loss.lexical_share", lexical_share, kShareBelowOne);
}

at::Tensor loss_with_parts(const at::Tensor& units, const std::vector<int64_t>& widths,
                           const PartOptions& options, bool has_classes,
                           c10::function_ref<Cosines(const at::Tensor&)> cosines_of,
                           c10::function_ref<at::Tensor(const Cosines&)> losses) {
  const auto loss_of = [&](const at::Tensor& vectors) { return losses(cosines_of(vectors)).sum(); };
  if (widths.size() < 2) return loss_of(units);
  std::vector<at::Tensor> parts = units.split_with_sizes(widths, 1);
  at::Tensor total = at::zeros({}, units.options());
  const bool has_lexical = options.lexical_share > 0;
  // Otherwise the part that learns first would leave the others nothing to learn from.
  for (size_t i = 0; options.weight > 0 && i + (has_lexical ? 1 : 0) < parts.size(); ++i)
    total = total + options.weight * loss_of(at_length_one(parts[i]));
  if (!has_lexical) return total + loss_of(units);

  // The weights of words are learnt from everyday code alone, since contests use names differently,
  // and by a loss that does not ask for high cosines, which only common words could give.
  const at::Tensor words = at_length_one(parts.back()), shares = shares_of(parts.back());
  parts.back() = words.detach() * shares.sqrt();
  total = total + loss_of(at::cat(parts, 1));
  if (has_classes) return total;
  // The learnt parts look better on training code than on any other, so a gate that were left to
  // itself would trust them too far.
  const Cosines lexical = cosines_of(words);
  const double anchors_share =
      static_cast<double>(lexical.values.size(0)) / static_cast<double>(units.size(0));
  return total + lexical.infonce(kLexicalTemperature).sum() +
         kPullToShare * anchors_share * (shares - options.lexical_share).square().sum();
}

}  // namespace magnet
