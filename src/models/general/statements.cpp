#include "models/general/statements.h"

#include <unordered_map>

#include "base/random.h"

namespace magnet::general {
namespace {

// To be summed, since the tree has an operator before its operands and a statement between them.
// The views quote characters differently.
uint64_t share_of_signature(const Outline& outline, uint32_t token) {
  const std::string& text = outline.text(token);
  return text.ends_with('\'') || text.ends_with('"') ? 1 : mix(0, token);
}

uint64_t signature_of(const Outline& outline, std::span<const uint32_t> tokens) {
  uint64_t sum = 0;
  for (const uint32_t token : tokens) sum += share_of_signature(outline, token);
  return sum;
}

bool is_statement(const Outline& outline, int32_t node) {
  const std::string& kind = outline.text(outline.kind(node));
  return kind.ends_with("_statement") || kind.ends_with("declaration") || kind.ends_with("_clause");
}

// By signature, with the last in the code first. One without tokens goes by its kind.
std::unordered_map<uint64_t, std::vector<int32_t>> candidates_of(const Outline& outline) {
  std::vector<uint64_t> before(outline.size() + 1);
  for (int32_t node = 0; node < outline.size(); ++node)
    before[node + 1] = before[node] + signature_of(outline, outline.tokens(node));
  const auto whole = [&](int32_t node) { return before[outline[node].end] - before[node]; };

  std::unordered_map<uint64_t, std::vector<int32_t>> candidates;
  for (int32_t node = outline.size(); node-- > 0;) {
    const int32_t parent = outline[node].parent;
    if (parent == kNone) continue;
    // The head of a loop over a collection is all that comes before its body.
    if (outline[parent].syntax == Syntax::loop_over && outline[node].position == 2)
      candidates[before[node] - before[parent]].push_back(parent);
    const bool is_part = is_statement(outline, parent);
    if (whole(node) == 0) {
      if (is_statement(outline, node)) candidates[outline.kind(node)].push_back(node);
    } else if (is_part ? whole(node) != whole(parent) : is_statement(outline, node)) {
      candidates[whole(node)].push_back(node);
    }
  }
  return candidates;
}

}  // namespace

std::vector<int32_t> find_statements(const Outline& outline, const StoredGraph& flow) {
  auto candidates = candidates_of(outline);
  std::vector<int32_t> found(flow.kinds.size(), kNone);
  for (size_t node = 0; node < found.size(); ++node) {
    const std::span tokens(flow.tokens.data() + flow.token_offsets[node],
                           flow.tokens.data() + flow.token_offsets[node + 1]);
    const auto equal =
        candidates.find(tokens.empty() ? flow.kinds[node] : signature_of(outline, tokens));
    if (equal == candidates.end() || equal->second.empty()) continue;
    found[node] = equal->second.back();
    equal->second.pop_back();
  }
  return found;
}

}  // namespace magnet::general
