#include "scan/outline.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/hash.h"
#include "base/random.h"
#include "data/sources/source_tree.h"
#include "graphs/front_end.h"
#include "graphs/syntax_tree.h"

namespace magnet::scan {
namespace {

// Deeper classes count as part of the one around them, so that work for each pair is bounded.
constexpr uint32_t kDeepestScope = 8;

bool is_among(const SyntaxNode& node, const NodeKinds::Kinds& kinds) {
  return node.named() && std::ranges::find(kinds, node.kind) != kinds.end();
}

// Gives the hash of any run of values at once, which nested statements would otherwise each pay
// for. It is a polynomial modulo the prime 2^61 - 1.
class RunHasher {
 public:
  void add(uint64_t value) {
    sums_.push_back((times(sums_.back(), kBase) + value % kPrime) % kPrime);
    powers_.push_back(times(powers_.back(), kBase));
  }

  uint64_t of(size_t first, size_t last) const {
    return (sums_[last] + kPrime - times(sums_[first], powers_[last - first])) % kPrime;
  }

 private:
  static constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1;
  static constexpr uint64_t kBase = kMixStride % kPrime;

  static uint64_t times(uint64_t a, uint64_t b) {
    const __uint128_t product = __uint128_t{a} * b;
    return (static_cast<uint64_t>(product >> 61) + (static_cast<uint64_t>(product) & kPrime)) %
           kPrime;
  }

  std::vector<uint64_t> sums_ = {0};
  std::vector<uint64_t> powers_ = {1};
};

class Outliner {
 public:
  Outliner(const SyntaxTree& tree, const NodeKinds& kinds, Outline& outline)
      : nodes_(tree.root().subtree()), kinds_(kinds), outline_(outline) {}

  // Returns the functions that it adds to those of the front end.
  std::vector<Definition> outline(std::span<const SyntaxNode* const> functions) && {
    gather_tokens();
    hash_tokens();
    cut_steps();
    list_code_lines();
    outline_.scopes.push_back({stretch_of(nodes_[0])});
    outline_.scope_names.emplace_back();
    outline_.places.resize(functions.size());
    for (uint32_t i = 0; i < functions.size(); ++i) {
      if (functions[i] == nullptr) outline_.script = i;
      function_at_[functions[i]] = i;
    }
    item_at_.assign(nodes_.size(), kNowhere);
    std::vector<Frame> frames = {{nodes_.data(), {outline_.script, 0}}};
    add_sequence(frames[0], /*holds_statements=*/false);
    for (const SyntaxNode& node : nodes_.subspan(1)) {
      if (node.size == 1) continue;
      while (frames.back().node->end() <= &node) frames.pop_back();
      frames.push_back(enter(node, frames.back()));
    }
    return std::move(added_);
  }

 private:
  struct Frame {
    const SyntaxNode* node;
    Surroundings within;
    uint32_t item = kNowhere;
  };

  size_t index_of(const SyntaxNode* node) const { return node - nodes_.data(); }

  void gather_tokens() {
    const SyntaxNode* next_of_root = nodes_.data() + 1;
    const SyntaxNode* import_end = nodes_.data();
    for (const SyntaxNode& node : nodes_) {
      if (&node == next_of_root) {
        next_of_root = node.end();
        if (is_among(node, kinds_.imports)) import_end = node.end();
      }
      tokens_before_.push_back(tokens_.size());
      if (node.size == 1 && !node.text.empty() && &node >= import_end) tokens_.push_back(&node);
    }
    tokens_before_.push_back(tokens_.size());
  }

  void hash_tokens() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      const SyntaxNode& token = *tokens_[at];
      const uint64_t exact = hash_bytes(token.text);
      const bool is_abstract = token.role == Role::name || token.role == Role::literal;
      const uint64_t shape = is_abstract ? static_cast<uint64_t>(token.role) : exact;
      const std::string_view before = at > 0 ? tokens_[at - 1]->text : "";
      const bool is_called = at + 1 < tokens_.size() && tokens_[at + 1]->text == "(";
      const bool is_member = before == "." || before == "->" || before == "::";
      exact_.add(exact);
      loose_.add(token.role == Role::name && (is_called || is_member) ? exact : shape);
      shape_.add(shape);
    }
  }

  void list_code_lines() {
    std::vector<uint32_t>& lines = outline_.code_lines;
    for (const SyntaxNode* token : tokens_) {
      const bool is_new = lines.empty() || lines.back() != token->line;
      if (is_new && token->role != Role::layout) lines.push_back(token->line);
    }
    std::ranges::sort(lines);  // the branches of a preprocessor come in any order
    lines.erase(std::ranges::unique(lines).begin(), lines.end());
  }

  bool is_list(const SyntaxNode& node) const {
    return is_among(node, kinds_.statement_lists) || is_among(node, kinds_.member_lists) ||
           (node.field == "body" && node.kind.ends_with("_body"));
  }

  void cut_steps() {
    std::vector<bool> starts(tokens_.size() + 1);
    starts.front() = starts.back() = true;
    const auto set_apart = [&](const SyntaxNode& node) {
      starts[tokens_before_[index_of(&node)]] = starts[tokens_before_[index_of(node.end())]] = true;
    };
    for (const SyntaxNode& node : nodes_) {
      if (node.size == 1) continue;
      if (node.kind.ends_with("_statement") && !is_list(node)) set_apart(node);
      if (&node != nodes_.data() && !is_list(node)) continue;
      for (const SyntaxNode* child : node.named_children()) set_apart(*child);
    }
    for (uint32_t at = 0, first = 0; at < tokens_.size(); ++at) {
      step_of_.push_back(outline_.steps.size());
      // The end of an indented block is no line.
      if (!starts[at + 1] || (at + 1 < tokens_.size() && tokens_[at + 1]->role == Role::layout)) {
        continue;
      }
      outline_.steps.push_back({static_cast<uint32_t>(loose_.of(first, at + 1)), at + 1 - first});
      first = at + 1;
    }
  }

  Stretch stretch_of(const SyntaxNode& node) const {
    const uint32_t first = tokens_before_[index_of(&node)];
    const uint32_t last = tokens_before_[index_of(node.end())];
    if (first == last) return {};
    const SyntaxNode& closing = *tokens_[last - 1];
    const uint32_t start = tokens_[first]->line;
    return {.exact = exact_.of(first, last),
            .loose = loose_.of(first, last),
            .shape = shape_.of(first, last),
            .start = start,
            .end = std::max(start, closing.line),
            .first_step = step_of_[first],
            .steps = step_of_[last - 1] + 1 - step_of_[first],
            .tokens = last - first};
  }

  Frame enter(const SyntaxNode& node, const Frame& parent) {
    Frame frame{&node, parent.within, parent.item};
    if (item_at_[index_of(&node)] != kNowhere) frame.item = item_at_[index_of(&node)];
    const bool is_class = is_among(node, kinds_.classes) && node.child("body") != nullptr;
    const auto known = function_at_.find(&node);
    if ((is_class || known != function_at_.end()) && frame.within.function == outline_.script) {
      frame.within.function = kNowhere;  // a script does not hold its definitions
    }
    if (is_class) add_scope(frame);
    if (known != function_at_.end()) place_function(frame, known->second);

    const bool is_class_body = node.field == "body" && is_among(*parent.node, kinds_.classes);
    const bool holds_statements = !is_class_body && is_among(node, kinds_.statement_lists);
    if (holds_statements && frame.within.function == kNowhere) add_function(frame, *parent.node);
    if (is_class_body || is_list(node)) add_sequence(frame, holds_statements);
    return frame;
  }

  void add_scope(Frame& frame) {
    const uint32_t depth = outline_.scopes[frame.within.scope].depth + 1;
    if (depth > kDeepestScope) return;
    outline_.scopes.push_back({stretch_of(*frame.node), frame.within.scope, depth});
    const SyntaxNode* name = frame.node->child("name");
    outline_.scope_names.push_back(name != nullptr ? name->token() : "<unnamed>");
    frame.within.scope = outline_.scopes.size() - 1;
  }

  void add_function(Frame& frame, const SyntaxNode& parent) {
    const bool is_lambda = is_among(parent, kinds_.lambdas);
    if (!is_lambda && !is_among(parent, kinds_.initializers)) return;
    added_.push_back(definition_of(is_lambda ? "<lambda>" : "<initializer>", *frame.node));
    outline_.places.emplace_back();
    place_function(frame, outline_.places.size() - 1);
  }

  void place_function(Frame& frame, uint32_t function) {
    outline_.places[function] = {stretch_of(*frame.node), frame.within, frame.item};
    frame.within.function = function;
  }

  void add_sequence(const Frame& frame, bool holds_statements) {
    Sequence sequence{.first = static_cast<uint32_t>(outline_.items.size()),
                      .parent = frame.item,
                      .holds_statements = holds_statements ? 1U : 0U,
                      .around = frame.within};
    for (const SyntaxNode* child : frame.node->named_children()) {
      const Stretch stretch = stretch_of(*child);
      if (stretch.tokens == 0) continue;
      item_at_[index_of(child)] = outline_.items.size();
      outline_.items.push_back({stretch, outline_.sequences.size()});
      ++sequence.count;
    }
    if (sequence.count > 0) outline_.sequences.push_back(sequence);
  }

  std::span<const SyntaxNode> nodes_;
  const NodeKinds& kinds_;
  Outline& outline_;
  std::vector<const SyntaxNode*> tokens_;
  std::vector<uint32_t> tokens_before_, item_at_;  // by node
  std::vector<uint32_t> step_of_;                  // by token
  RunHasher exact_, loose_, shape_;
  std::unordered_map<const SyntaxNode*, uint32_t> function_at_;
  std::vector<Definition> added_;
};

}  // namespace

Outline outline_source(std::string_view source, Language language) {
  Outline outline;
  std::vector<Definition> added;
  outline.definitions = split_into_functions(
      source, language, [&](const SyntaxTree& tree, std::span<const SyntaxNode* const> functions) {
        added = Outliner(tree, front_end(language).kinds, outline).outline(functions);
        outline.marks = find_marks(tree, front_end(language).kinds);
      });
  for (Definition& definition : added) outline.definitions.found.push_back(std::move(definition));
  return outline;
}

}  // namespace magnet::scan
