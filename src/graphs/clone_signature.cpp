#include "graphs/clone_signature.h"

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>
#include <utility>

#include "base/hash.h"
#include "base/random.h"
#include "graphs/syntax_tree.h"

namespace magnet {
namespace {

using Sequence = std::span<const uint32_t>;

std::string_view abstracted(const SyntaxNode& token) {
  if (token.role == Role::name) return "<name>";
  return token.role == Role::literal ? "<literal>" : token.text;
}

// Lays tokens out as BigCloneBench's pretty-printer does: a line for each statement and each
// header, with `} else {` on one. It is shown every node, in pre-order.
class LineBreaker {
 public:
  void enter(const SyntaxNode& node) {
    while (!ancestors_.empty() && ancestors_.back()->end() <= &node) ancestors_.pop_back();
    const bool is_statement =
        node.kind.ends_with("_statement") || node.is("local_variable_declaration", "declaration");
    const bool continues = node.field == "alternative" || node.field.starts_with("init") ||
                           (node.is("if_statement") && ancestors_.back()->is("else_clause"));
    if (is_statement && !continues) pending_ = true;
    if (node.size > 1) ancestors_.push_back(&node);
  }

  bool starts_line(const SyntaxNode& token) {
    const std::string_view text = token.text;
    const std::string_view parent = ancestors_.empty() ? "" : ancestors_.back()->kind;
    const bool continues = text == "else" || text == "catch" || text == "finally" ||
                           (text == "while" && parent == "do_statement");
    const bool starts = pending_ && !(after_brace_ && continues);
    after_brace_ = text == "}";
    pending_ = text == ";"
                   ? parent != "for_statement"
                   : (after_brace_ || text == "{") && !parent.ends_with("array_initializer") &&
                         parent != "initializer_list";
    return starts;
  }

 private:
  std::vector<const SyntaxNode*> ancestors_;
  bool pending_ = true;
  bool after_brace_ = false;
};

// Numbers the distinct values of one sequence from 1. The values are hashes already.
class Alphabet {
 public:
  void reset(size_t capacity) {
    slots_.assign(std::bit_ceil(2 * capacity + 1), {});
    size_ = 0;
  }

  uint32_t size() const { return size_; }

  uint32_t add(uint32_t value) {
    Slot& slot = slot_of(value);
    if (slot.number == 0) slot = {value, ++size_};
    return slot.number;
  }

  // Zero for a value that was never added.
  uint32_t find(uint32_t value) { return slot_of(value).number; }

 private:
  struct Slot {
    uint32_t value = 0;
    uint32_t number = 0;
  };

  Slot& slot_of(uint32_t value) {
    for (size_t index = value;; ++index) {
      Slot& slot = slots_[index & (slots_.size() - 1)];
      if (slot.number == 0 || slot.value == value) return slot;
    }
  }

  std::vector<Slot> slots_;
  uint32_t size_ = 0;
};

// The length of the longest common subsequence, by the bit-parallel recurrence
// V' = (V + (V & M)) | (V & ~M), where M marks the matches of the next element of `b` in `a`, and
// the zeros of V count the result. It takes `a` one word at a time and keeps the carries between.
size_t common_length(Sequence a, Sequence b) {
  // Kept between calls, because most calls are too short to pay for an allocation.
  thread_local struct {
    Alphabet alphabet;
    std::vector<uint32_t> rows;
    std::vector<uint32_t> columns;
    std::vector<uint64_t> matches;
    std::vector<uint8_t> carries;
  } scratch;
  auto& [alphabet, rows, columns, matches, carries] = scratch;

  alphabet.reset(a.size());
  rows.clear();
  columns.clear();
  for (const uint32_t value : a) rows.push_back(alphabet.add(value));
  for (const uint32_t value : b) {
    if (const uint32_t number = alphabet.find(value)) columns.push_back(number);
  }
  matches.assign(alphabet.size() + 1, 0);
  carries.assign(columns.size(), 0);

  size_t length = 0;
  for (Sequence left = rows; !left.empty();) {
    const Sequence word = left.first(std::min<size_t>(left.size(), 64));
    left = left.subspan(word.size());
    for (size_t bit = 0; bit < word.size(); ++bit) matches[word[bit]] |= uint64_t{1} << bit;
    uint64_t state = ~uint64_t{0};
    for (size_t column = 0; column < columns.size(); ++column) {
      const uint64_t match = matches[columns[column]];
      const __uint128_t sum = __uint128_t{state} + (state & match) + carries[column];
      carries[column] = static_cast<uint8_t>(sum >> 64);
      state = static_cast<uint64_t>(sum) | (state & ~match);
    }
    length += std::popcount(~state);
    for (const uint32_t number : word) matches[number] = 0;
  }
  return length;
}

// The band of `common` as a share of the longer sequence.
CloneType band(size_t common, Sequence a, Sequence b) {
  const size_t longer = std::max(a.size(), b.size());
  if (10 * common >= 9 * longer) return CloneType::vst3;
  if (10 * common >= 7 * longer) return CloneType::st3;
  return 10 * common >= 5 * longer ? CloneType::mt3 : CloneType::t4;
}

CloneType band_by_length(Sequence a, Sequence b) {
  return band(std::min(a.size(), b.size()), a, b);
}

CloneType band_by_diff(Sequence a, Sequence b) {
  return band(common_length(a, b), a, b);
}

}  // namespace

CloneSignature clone_signature(const SyntaxNode& root) {
  CloneSignature signature;
  signature.tokens.reserve(root.size);
  // Where layout is syntax, its tokens say where lines end.
  const bool has_layout = std::ranges::count(root.subtree(), Role::layout, &SyntaxNode::role) > 0;
  bool after_layout = true;
  LineBreaker breaker;
  for (const SyntaxNode& node : root.subtree()) {
    if (!has_layout) breaker.enter(node);
    if (node.size > 1 || node.text.empty()) continue;
    signature.exact_hash = hash_bytes(node.text, signature.exact_hash);
    signature.tokens.push_back(static_cast<uint32_t>(hash_bytes(abstracted(node))));
    const bool follows_layout = std::exchange(after_layout, node.role == Role::layout);
    if (after_layout) continue;
    if (has_layout ? follows_layout : breaker.starts_line(node)) signature.lines.push_back(0);
    signature.lines.back() = mix(signature.lines.back(), signature.tokens.back());
  }
  return signature;
}

CloneSignature clone_signature(const Graph& semantic) {
  CloneSignature signature;
  for (const Node& node : semantic.nodes) {
    signature.tokens.push_back(static_cast<uint32_t>(hash_bytes(node.kind)));
    signature.exact_hash = hash_bytes(node.kind, signature.exact_hash);
    for (const std::string& token : node.tokens) {
      signature.exact_hash = hash_bytes(token, signature.exact_hash);
    }
  }
  signature.lines = signature.tokens;
  return signature;
}

CloneType classify_clone(const CloneSignature& a, const CloneSignature& b) {
  if (a.tokens == b.tokens) return a.exact_hash == b.exact_hash ? CloneType::t1 : CloneType::t2;
  // Most clones are weak, and the cheapest measure that says so is enough.
  if (band_by_length(a.lines, b.lines) == CloneType::t4 ||
      band_by_length(a.tokens, b.tokens) == CloneType::t4) {
    return CloneType::t4;
  }
  const CloneType by_line = band_by_diff(a.lines, b.lines);
  return by_line == CloneType::t4 ? by_line : std::max(by_line, band_by_diff(a.tokens, b.tokens));
}

}  // namespace magnet
