#include "objectives/pairs/cosines.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "objectives/embedding_work.h"

namespace magnet {
namespace {

// Bounds the memory of the pairs' gathered embeddings.
constexpr int64_t kValuesAtOnce = 1 << 22;

class CosineWork final : public EmbeddingWork {
 public:
  CosineWork(std::span<const Pair> pairs, const FragmentLayout& layout, PairLoss loss,
             double weight, const Lesson& lesson, const PassLimits& limits,
             std::optional<uint64_t> dropout_seed)
      : EmbeddingWork(plain_instances(layout.fragments), lesson, limits, dropout_seed),
        loss_(std::move(loss)),
        weight_(weight),
        labels_(upload_labels(pairs, lesson.feeder.placement())) {
    std::vector<int32_t> places;
    for (const uint32_t fragment : sides_of(pairs)) places.push_back(layout.place_of(fragment));
    sides_ = upload_indices(places, labels_.device()).view({2, -1});
  }

 private:
  LossSum descend_to(const at::Tensor& units, Descent& descent) const override {
    const int64_t count = labels_.numel(), step = kValuesAtOnce / units.size(1);
    LossSum total{{}, static_cast<size_t>(count)};
    for (int64_t first = 0; first < count; first += step) {
      const auto some = [&](const at::Tensor& of) { return of.slice(0, first, first + step); };
      const auto side = [&](int64_t which) { return units.index_select(0, some(sides_[which])); };
      const at::Tensor sum = weight_ * loss_.sum((side(0) * side(1)).sum(1), some(labels_));
      descent.backward(sum);
      total.add(sum);
    }
    return total;
  }

  PairLoss loss_;
  double weight_;
  at::Tensor labels_;
  at::Tensor sides_;  // [2, pairs], places among the fragments
};

}  // namespace

std::unique_ptr<Work> pack_cosines(std::span<const Pair> pairs, const PairLoss& loss, double weight,
                                   const Lesson& lesson, const PassLimits& limits,
                                   std::optional<uint64_t> dropout_seed) {
  return std::make_unique<CosineWork>(pairs, lesson.feeder.packer().lay_out(pairs), loss, weight,
                                      lesson, limits, dropout_seed);
}

}  // namespace magnet
