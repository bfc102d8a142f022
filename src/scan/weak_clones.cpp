#include "scan/weak_clones.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "base/hash.h"
#include "base/parallel_for.h"
#include "scan/evidence.h"
#include "scan/likeness.h"
#include "scan/shape.h"

namespace magnet::scan {
namespace {

constexpr double kSureScore = 0.9;
constexpr double kLeadOfAPair = 0.09;
constexpr double kLeastScoreOfAPair = 0.55;
constexpr double kLeadOfAFamily = 0.28;
constexpr double kLeastScoreInAFamily = 0.7;
constexpr double kLeastLikenessOfMt3 = 0.38;
constexpr double kLeadOfGraphOverWords = 0.2;
constexpr size_t kAllParts = 3;  // the graph first, and the words last
constexpr size_t kRivalsScored = 16;
constexpr size_t kRivalsInMean = 4;
// About three standard deviations of a sketch's cosine.
constexpr double kSketchError = 0.12;

std::string_view own_name_of(const Function& function) {
  return function.name.substr(function.name.find_last_of(":.") + 1);
}

double cosine_of_any(std::span<const float> a, std::span<const float> b) {
  const double lengths = std::sqrt(cosine_of(a, a) * cosine_of(b, b));
  return lengths > 0 ? cosine_of(a, b) / lengths : 0;
}

bool names_the_other(const Function& one, const Function& other) {
  return own_name_of(one) != own_name_of(other) &&
         std::ranges::binary_search(one.definition->names,
                                    static_cast<uint32_t>(hash_bytes(own_name_of(other))));
}

// Such functions share rare names, whatever each of them does.
bool work_together(const Copies& a, const Copies& b) {
  const auto lies_with_first = [&](const Function* one) { return one->file == a[0]->file; };
  return (std::ranges::all_of(a, lies_with_first) && std::ranges::all_of(b, lies_with_first)) ||
         names_the_other(*a[0], *b[0]) || names_the_other(*b[0], *a[0]);
}

}  // namespace

WeakCloneJudge::WeakCloneJudge(const std::vector<Copies>& sets, const Vectors& embeddings,
                               const Candidates& candidates, std::vector<int64_t> parts)
    : sets_(sets), embeddings_(embeddings), parts_(std::move(parts)), standings_(sets.size()) {
  parallel_for(sets.size(), at::get_num_threads(),
               [&](size_t set) { standings_[set] = standing_of(set, candidates.nearest[set]); });
}

bool WeakCloneJudge::accepts(const Candidate& pair, CloneType type) const {
  const auto [a, b, rough_cosine] = pair;
  const double leading = leading_score(a, b);
  // Nearly all candidates end here, which spares their exact scores.
  if (type == CloneType::t4 && rough_cosine < std::min(leading, kSureScore) - kSketchError)
    return false;

  const float score = score_of(a, b);
  if (score < kLeastWeakScore) return false;
  if (score >= kSureScore || (score >= leading && owes_lead_to_its_job(a, b))) return true;
  return (standings_[a].is_among_best_two(score) || standings_[b].is_among_best_two(score)) &&
         Evidence(sets_[a], sets_[b]).likeness >=
             (type == CloneType::mt3 ? kLeastLikenessOfMt3 : kCopyLikeness);
}

double WeakCloneJudge::Standing::next_best(uint32_t partner) const {
  double sum = 0;
  size_t count = 0;
  for (const NearSet& rival : rivals) {
    if (rival.set == partner) continue;
    sum += rival.cosine;
    if (++count == kRivalsInMean) break;
  }
  return count == 0 ? 0 : sum / static_cast<double>(count);
}

WeakCloneJudge::Standing WeakCloneJudge::standing_of(uint32_t own,
                                                     std::vector<NearSet> nearest) const {
  // A set that has members in two trees has a list for each.
  std::ranges::stable_sort(nearest, std::greater(), &NearSet::cosine);
  Standing standing;
  const auto farther = std::span(nearest).subspan(nearest.size() / 2);
  for (const NearSet& one : farther)
    standing.background += one.cosine / static_cast<double>(farther.size());
  for (const NearSet& one : std::span(nearest).first(std::min(nearest.size(), kRivalsScored))) {
    if (std::ranges::count(standing.rivals, one.set, &NearSet::set) == 0)
      standing.rivals.push_back({score_of(own, one.set), one.set});
  }
  std::ranges::stable_sort(standing.rivals, std::greater(), &NearSet::cosine);
  return standing;
}

double WeakCloneJudge::leading_score(uint32_t a, uint32_t b) const {
  const Standing &x = standings_[a], &y = standings_[b];
  const double as_a_pair = (x.next_best(b) + y.next_best(a)) / 2 + kLeadOfAPair;
  // Several solutions of one problem are each other's next best.
  const double as_a_family = (x.background + y.background) / 2 + kLeadOfAFamily;
  return std::min(std::max(as_a_pair, kLeastScoreOfAPair),
                  std::max(as_a_family, kLeastScoreInAFamily));
}

bool WeakCloneJudge::owes_lead_to_its_job(uint32_t a, uint32_t b) const {
  const std::string_view name = own_name_of(*sets_[a][0]), other = own_name_of(*sets_[b][0]);
  // The top levels of two modules are alike in setting things up.
  if (name == "<module>" || other == "<module>" || work_together(sets_[a], sets_[b])) return false;
  if (name == other && name != "__init__" && !name.starts_with('<')) return true;
  if (parts_.size() != kAllParts) return true;
  const std::span<const float> x = embeddings_[a], y = embeddings_[b];
  return cosine_of_any(x.first(parts_.front()), y.first(parts_.front())) >=
         cosine_of_any(x.last(parts_.back()), y.last(parts_.back())) + kLeadOfGraphOverWords;
}

float WeakCloneJudge::score_of(uint32_t a, uint32_t b) const {
  return cosine_of(embeddings_[a], embeddings_[b]);
}

}  // namespace magnet::scan
