#include "scan/wholes.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "scan/components.h"
#include "scan/likeness.h"

namespace magnet::scan {
namespace {

constexpr double kVeryStrongLikeness = 0.9;

bool are_apart(const Piece& a, const Piece& b) {
  const Stretch &x = a.stretch, &y = b.stretch;
  return a.file != b.file || x.first_step + x.steps <= y.first_step ||
         y.first_step + y.steps <= x.first_step;
}

bool could_be_copies(const Piece& a, const Piece& b) {
  const double shorter = std::min(a.tokens(), b.tokens());
  return a.kind == b.kind && are_apart(a, b) &&
         shorter >= kCopyLikeness * std::max(a.tokens(), b.tokens());
}

class WholeSearch {
 public:
  WholeSearch(CloneType weakest, std::deque<Piece>& pieces) : weakest_(weakest), pieces_(pieces) {}

  Wholes search(const std::vector<ClonePair>& pairs) && {
    Wholes wholes;
    for (ClonePair link : candidates_among(pairs)) {
      if (joined_around(*link.a, *link.b) != nullptr) continue;
      judge(link);
      if (link.type > weakest_) continue;
      components_.join(link.a, link.b);
      wholes.links.push_back(link);
    }
    wholes.around.reserve(pairs.size());
    for (const ClonePair& pair : pairs) wholes.around.push_back(joined_around(*pair.a, *pair.b));
    return wholes;
  }

 private:
  // The file and the classes around the piece, from the outermost on, and itself if it is one.
  const std::vector<const Piece*>& scopes_around(const Piece& piece, uint32_t scope) {
    std::vector<const Piece*>& chain = chains_[{piece.file, scope}];
    if (!chain.empty()) return chain;
    const Outline& outline = *piece.outline;
    if (scope != 0) chain = scopes_around(piece, outline.scopes[scope].parent);
    chain.push_back(&pieces_.emplace_back(
        Piece{scope == 0 ? Kind::file : Kind::class_, piece.language, piece.file, &outline,
              outline.scope_names[scope], outline.scopes[scope].stretch, scope}));
    return chain;
  }

  // The largest first.
  std::vector<ClonePair> candidates_among(const std::vector<ClonePair>& pairs) {
    struct Evidence {
      const ClonePair* first;
      uint64_t fingerprint = UINT64_MAX;
      bool has_second = false;  // apart from the first
    };
    std::map<std::pair<const Piece*, const Piece*>, Evidence> found;
    std::vector<ClonePair> candidates;
    for (const ClonePair& pair : pairs) {
      for (const Piece* a : scopes_around(*pair.a, pair.a->scope)) {
        for (const Piece* b : scopes_around(*pair.b, pair.b->scope)) {
          if (!could_be_copies(*a, *b)) continue;
          auto& [first, fingerprint, has_second] =
              found.try_emplace({a, b}, Evidence{&pair}).first->second;
          fingerprint = std::min(fingerprint, pair.fingerprint);
          if (has_second || !are_apart(*first->a, *pair.a) || !are_apart(*first->b, *pair.b))
            continue;
          has_second = true;
          candidates.push_back({a, b});
        }
      }
    }
    for (ClonePair& link : candidates) link.fingerprint = found.at({link.a, link.b}).fingerprint;
    // Exact copies are then linked to each other, and not each to a third.
    std::ranges::stable_sort(candidates, {}, [](const ClonePair& link) {
      return std::tuple(link.a->kind != Kind::file, ~std::min(link.a->tokens(), link.b->tokens()),
                        link.a->stretch.exact != link.b->stretch.exact,
                        link.a->stretch.shape != link.b->stretch.shape);
    });
    return candidates;
  }

  const Piece* joined_around(const Piece& piece_a, const Piece& piece_b) {
    for (const Piece* a : scopes_around(piece_a, piece_a.scope)) {
      for (const Piece* b : scopes_around(piece_b, piece_b.scope)) {
        if (are_apart(*a, *b) && components_.root_of(a) == components_.root_of(b)) return a;
      }
    }
    return nullptr;
  }

  void judge(ClonePair& link) {
    const Stretch &a = link.a->stretch, &b = link.b->stretch;
    if (a.shape == b.shape) {
      link.type = a.exact == b.exact ? CloneType::t1 : CloneType::t2;
      return;
    }
    const double likeness = bag_of(link.a).likeness(bag_of(link.b));
    link.score = static_cast<float>(likeness);
    link.type = likeness >= kVeryStrongLikeness ? CloneType::vst3
                : likeness >= kCopyLikeness     ? CloneType::st3
                                                : CloneType::none;
  }

  const StepBag& bag_of(const Piece* whole) {
    return bags_.try_emplace(whole, *whole).first->second;
  }

  CloneType weakest_;
  std::deque<Piece>& pieces_;
  std::map<std::pair<const SourceFile*, uint32_t>, std::vector<const Piece*>> chains_;
  std::unordered_map<const Piece*, StepBag> bags_;
  Components components_;
};

}  // namespace

Wholes find_wholes(const std::vector<ClonePair>& pairs, CloneType weakest,
                   std::deque<Piece>& pieces) {
  return WholeSearch(weakest, pieces).search(pairs);
}

}  // namespace magnet::scan
