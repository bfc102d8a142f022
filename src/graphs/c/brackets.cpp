#include "graphs/c/brackets.h"

#include <utility>
#include <vector>

namespace magnet::c {
namespace {

// Returns how many more braces open than close.
int64_t spell_out_braces(Tokens& tokens, const Macros& macros) {
  Macros braces;
  for (const auto& [name, body] : macros) {
    if (body == "{" || body == "}") braces.emplace(name, body == "{" ? "{" : "}");
  }
  int64_t surplus = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token& token = tokens.edit(at);
    if (const auto brace = braces.find(token.text); brace != braces.end()) {
      token.text = brace->second;
      token.kind = Token::Kind::mark;
      token.instead = token.is("{") ? "{" : "}";
    }
    surplus += token.is("{") ? 1 : token.is("}") ? -1 : 0;
  }
  return surplus;
}

class BracketMatcher {
 public:
  explicit BracketMatcher(Tokens& tokens) : tokens_(tokens) {}

  void match() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token.kind != Token::Kind::mark || token.text.size() != 1) continue;
      const bool is_named = tokens_[at - 1].is("operator");
      if (token.is("(", "[", "{")) {
        if (token.is("{") && !tokens_[at - 1].is_word() && !tokens_[at - 1].is(">")) drop_angles();
        braces_ += token.is("{") ? 1 : 0;
        open_.push_back({at});
      } else if (token.is("<") && tokens_[at - 1].is_word() && !is_named) {
        open_.push_back({at});
      } else if (token.is(">") && !is_named && is_open("<")) {
        close_angle(at);
      } else if (token.is(";", ")", "]", "}")) {
        close(at);
      }
    }
    drop_angles();
  }

 private:
  struct Open {
    size_t at;
    size_t doubtful = 0;  // a closed `<` within it that may be a comparison
  };

  bool is_open(std::string_view bracket) const {
    return !open_.empty() && tokens_[open_.back().at].is(bracket);
  }

  void pair(size_t opener, size_t closer) {
    tokens_.edit(opener).partner = closer;
    tokens_.edit(closer).partner = opener;
  }

  void close(size_t at) {
    const Token& token = tokens_[at];
    drop_angles();
    if (token.is("}") && braces_ > 0) {
      while (!is_open("{")) open_.pop_back();
      --braces_;
    }
    if (token.is(";") || !is_open(token.is("}") ? "{" : token.is(")") ? "(" : "[")) return;
    pair(open_.back().at, at);
    open_.pop_back();
  }

  void close_angle(size_t at) {
    const size_t opener = open_.back().at;
    pair(opener, at);
    open_.pop_back();
    const bool is_spaced = tokens_[opener - 1].end < tokens_[opener].begin;
    if (is_spaced && is_open("<") && open_.back().doubtful == 0) open_.back().doubtful = opener;
  }

  // In `enable_if_t<N < 3>`, the comparison has taken the `>`, and gives it back.
  void drop_angles() {
    for (; is_open("<"); open_.pop_back()) {
      if (const size_t inner = open_.back().doubtful; inner != 0) {
        pair(open_.back().at, std::exchange(tokens_.edit(inner).partner, Token::kAlone));
      }
    }
  }

  Tokens& tokens_;
  std::vector<Open> open_;
  size_t braces_ = 0;  // among them
};

}  // namespace

uint32_t balance_braces(Tokens& tokens, const Macros& macros) {
  int64_t surplus = spell_out_braces(tokens, macros);
  if (surplus == 0) return 0;
  Tokens balanced;
  std::vector<bool> at_margin;  // for each open brace, whether its statement begins there
  uint32_t first_change = 0, statement_indent = 0;
  const auto close = [&] {
    const Token last = balanced[balanced.size() - 1];
    balanced.push_back(
        {.text = "}", .begin = last.end, .end = last.end, .line = last.line, .instead = "}"});
    at_margin.pop_back();
    --surplus;
    if (first_change == 0) first_change = last.line;
  };
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (at == 0 || tokens[at - 1].is(";", "{", "}") || tokens[at - 1].is_directive()) {
      statement_indent = token.indent;
    }
    if (token.is("{")) at_margin.push_back(statement_indent == 0 || token.indent == 0);
    if (token.is("}") && !at_margin.empty()) {
      if (surplus < 0 && token.indent > 0 && token.starts_line && at_margin.back()) {
        ++surplus;
        if (first_change == 0) first_change = token.line;
        continue;
      }
      while (surplus > 0 && token.indent == 0 && token.starts_line && at_margin.size() > 1 &&
             !at_margin.back()) {
        close();
      }
      at_margin.pop_back();
    }
    balanced.push_back(token);
  }
  while (!at_margin.empty()) close();
  tokens = std::move(balanced);
  return first_change;
}

void match_brackets(Tokens& tokens) {
  BracketMatcher(tokens).match();
}

}  // namespace magnet::c
