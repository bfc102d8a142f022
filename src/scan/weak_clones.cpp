#include "scan/weak_clones.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <functional>
#include <string_view>

#include "base/hash.h"
#include "base/parallel_for.h"
#include "scan/evidence.h"
#include "scan/likeness.h"
#include "scan/shape.h"

namespace magnet::scan {
namespace {

constexpr double kSureScore = 0.9;
constexpr double kLeastLead = 0.08;
constexpr double kLeastLikenessOfMt3 = 0.33;
constexpr size_t kRivalsInMean = 4;
// About three standard deviations of a sketch's cosine.
constexpr double kSketchError = 0.12;

bool names_the_other(const Function& one, const Function& other) {
  const std::string_view unqualified = other.name.substr(other.name.find_last_of(":.") + 1);
  return !one.name.ends_with(unqualified) &&
         std::ranges::binary_search(one.definition->names,
                                    static_cast<uint32_t>(hash_bytes(unqualified)));
}

// Such functions share rare names, whatever each of them does.
bool work_together(const Copies& a, const Copies& b) {
  const auto lies_with_first = [&](const Function* one) { return one->file == a[0]->file; };
  return (std::ranges::all_of(a, lies_with_first) && std::ranges::all_of(b, lies_with_first)) ||
         names_the_other(*a[0], *b[0]) || names_the_other(*b[0], *a[0]);
}

}  // namespace

WeakCloneJudge::WeakCloneJudge(const std::vector<Copies>& sets, const Vectors& embeddings,
                               const Candidates& candidates)
    : sets_(sets), embeddings_(embeddings), rivals_(sets.size()) {
  parallel_for(sets.size(), at::get_num_threads(), [&](size_t own) {
    std::vector<Rival>& rivals = rivals_[own];
    for (const uint32_t other : candidates.nearest[own]) {
      if (std::ranges::count(rivals, other, &Rival::set) == 0)
        rivals.push_back({score_of(own, other), other});
    }
    std::ranges::stable_sort(rivals, std::greater(), &Rival::score);
  });
}

bool WeakCloneJudge::accepts(const Candidate& pair, CloneType type) const {
  const auto [a, b, rough_cosine] = pair;
  const double leading_score = (usual_score(a, b) + usual_score(b, a)) / 2 + kLeastLead;
  // Nearly all candidates end here, which spares their exact scores.
  if (type == CloneType::t4 && rough_cosine < std::min(leading_score, kSureScore) - kSketchError)
    return false;

  const float score = score_of(a, b);
  if (score < kLeastWeakScore) return false;
  if (score >= kSureScore || (score >= leading_score && !work_together(sets_[a], sets_[b])))
    return true;
  const bool may_be_edited =
      type == CloneType::mt3 && (is_nearest(a, score) || is_nearest(b, score));
  return Evidence(sets_[a], sets_[b]).likeness >=
         (may_be_edited ? kLeastLikenessOfMt3 : kCopyLikeness);
}

float WeakCloneJudge::score_of(uint32_t a, uint32_t b) const {
  return cosine_of(embeddings_[a], embeddings_[b]);
}

bool WeakCloneJudge::is_nearest(uint32_t own, float score) const {
  return rivals_[own].empty() || score >= rivals_[own][0].score;
}

double WeakCloneJudge::usual_score(uint32_t own, uint32_t partner) const {
  double sum = 0;
  size_t count = 0;
  for (const Rival& rival : rivals_[own]) {
    if (rival.set == partner) continue;
    sum += rival.score;
    if (++count == kRivalsInMean) break;
  }
  return count == 0 ? 0 : sum / static_cast<double>(count);
}

}  // namespace magnet::scan
