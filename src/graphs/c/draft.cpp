#include "graphs/c/draft.h"

#include <algorithm>
#include <utility>

namespace magnet::c {
namespace {

// The grammar's conditions lack `?:`, `__has_include(<a>)` and the like.
bool is_plain_condition(const Tokens& words) {
  for (size_t at = 1; at < words.size(); ++at) {
    const Token& word = words[at];
    if (word.is("?", "::", ".", "and", "or", "not") || word.text.ends_with('"') ||
        (word.is("<") && words[at - 1].is("("))) {
      return false;
    }
  }
  return true;
}

// Brackets that were put around a condition or a statement are no part of the tree.
bool is_scaffold(const SyntaxNode& node) {
  return node.is("parenthesized_expression", "compound_statement") && node.size > 2 &&
         (&node)[1].text.empty() && (node.end() - 1)->text.empty();
}

std::vector<SyntaxNode> without_scaffolds(const std::vector<SyntaxNode>& nodes) {
  std::vector<bool> dropped(nodes.size());
  std::vector<uint32_t> kept_before(nodes.size() + 1);
  for (size_t at = 0; at < nodes.size(); ++at) {
    const SyntaxNode& node = nodes[at];
    // One child must be left to take its place.
    if (is_scaffold(node) && (&node)[2].end() + 1 == node.end()) {
      dropped[at] = dropped[at + 1] = dropped[at + node.size - 1] = true;
    }
    kept_before[at + 1] = kept_before[at] + (dropped[at] ? 0 : 1);
  }
  std::vector<SyntaxNode> kept;
  std::string_view field;
  for (size_t at = 0; at < nodes.size(); ++at) {
    if (field.empty()) field = nodes[at].field;
    if (dropped[at]) continue;
    kept.push_back(nodes[at]);
    kept.back().size = kept_before[at + nodes[at].size] - kept_before[at];
    kept.back().field = std::exchange(field, {});
  }
  return kept;
}

}  // namespace

void Draft::append(std::string_view text, Origin origin) {
  draft_.text += text;
  origins_.insert(origins_.end(), text.size(), origin);
}

Draft& Draft::insert(std::string_view text) {
  append(" ", {position_, position_});
  append(text, {position_, position_});
  append(" ", {position_, position_});
  return *this;
}

void Draft::add_token(const Token& token) {
  if (token.begin != position_ || token.instead != nullptr) append(" ", {position_, position_});
  if (lines_.empty() || lines_.back() != token.line) {
    draft_.line_starts.push_back(lines_.empty() ? 0 : draft_.text.size());
    lines_.push_back(token.line);
  }
  position_ = token.begin;
  if (token.before != nullptr) insert(token.before);
  if (token.instead != nullptr) {
    append(token.instead, {token.begin, token.end});
    append(" ", {token.end, token.end});
  } else {
    draft_.text += token.text;
    for (uint32_t at = token.begin; at < token.begin + token.text.size(); ++at) {
      origins_.push_back({at, at + 1});
    }
  }
  position_ = token.end;
  if (token.after != nullptr) insert(token.after);
}

// The rest of a directive.
void Draft::add_as_one(const Tokens& tokens, size_t begin, const char* shown) {
  if (begin >= tokens.size()) return;
  Token rest = tokens[begin];
  position_ = rest.end = tokens[tokens.size() - 1].end;
  append(" ", {rest.begin, rest.begin});
  append(shown, {rest.begin, rest.end});
}

void Draft::add_directive(const Token& directive) {
  const Tokens words = lex_directive(directive);
  const Token& name = words[0];
  const auto add_words = [&](size_t end) {
    for (size_t at = 1; at < std::min(end, words.size()); ++at) {
      // The grammar knows `...` but not `rest...`.
      if (!words[at].is("...") || !words[at - 1].is_word()) add_token(words[at]);
    }
  };
  append("\n", {position_, position_});
  add_token({.text = "#", .begin = directive.begin, .end = directive.begin + 1, .line = name.line});
  const bool opens_group = directive.instead != nullptr && name.text.starts_with("el");
  append(name.text.substr(opens_group ? 2 : 0), {name.begin, name.end});
  position_ = name.end;
  if (name.is("if", "elif")) {
    is_plain_condition(words) ? add_words(words.size()) : add_as_one(words, 1, "_");
  } else if (name.is("ifdef", "ifndef", "elifdef", "elifndef")) {
    add_words(2);
  } else if (name.is("include")) {
    add_as_one(words, 1, words[1].is("<") ? "<_>" : words[1].is_word() ? "_" : "\"_\"");
  } else if (name.is("define")) {
    size_t body = 2;
    if (words[body].is("(") && words[body].begin == words[1].end) {
      while (body < words.size() && !words[body - 1].is(")")) ++body;
    }
    add_words(body);
    add_as_one(words, body, "_");
  } else if (!name.is("else", "endif")) {
    add_as_one(words, 1, "_");
  }
  append("\n", {position_, position_});
}

Draft& Draft::add(const Tokens& tokens, size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) {
    const Token& token = tokens[at];
    if (token.hidden) continue;
    if (lines_.empty()) {
      std::ranges::fill(origins_, Origin{token.begin, token.begin});
      position_ = token.begin;
    }
    token.is_directive() ? add_directive(token) : add_token(token);
  }
  return *this;
}

Piece Draft::parse(const Grammar& grammar, size_t max_nodes) const {
  SyntaxTree tree = grammar.parse(draft_, max_nodes);
  const auto source_line = [&](uint32_t line) { return line == 0 ? 0 : lines_[line - 1]; };
  for (SyntaxNode& node : tree.nodes) {
    const size_t at = node.text.data() - tree.text->data();
    const uint32_t begin = at < origins_.size() ? origins_[at].begin : position_;
    const uint32_t end = node.text.empty() ? begin : origins_[at + node.text.size() - 1].end;
    node.text = source_.substr(begin, std::max(begin, end) - begin);
    node.line = std::max(source_line(node.line), 1U);
  }
  if (std::ranges::any_of(tree.nodes, is_scaffold)) tree.nodes = without_scaffolds(tree.nodes);
  return {std::move(tree.nodes), tree.damage, source_line(tree.first_error_line)};
}

}  // namespace magnet::c
