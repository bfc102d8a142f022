#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/source_text.h"

namespace magnet::c {

// A token of the source, and what the grammar is shown in its place.
struct Token {
  enum class Kind : uint8_t { mark, word, literal, directive };  // a directive is its whole line
  static constexpr uint32_t kAlone = UINT32_MAX;

  std::string_view text = {};
  uint32_t begin = 0, end = 0;  // the bytes of the source that it stands for
  uint32_t line = 0;
  uint32_t indent = 0;        // of its line
  uint32_t partner = kAlone;  // the bracket that matches it, angle brackets included
  Kind kind = Kind::mark;
  bool starts_line = false;

  bool hidden = false;
  const char* before = nullptr;
  const char* instead = nullptr;
  const char* after = nullptr;

  template <class... Texts>
  bool is(Texts... texts) const {
    return ((text == texts) || ...);
  }
  bool is_word() const { return kind == Kind::word; }
  bool is_directive() const { return kind == Kind::directive; }
};

// Ranges of tokens are half-open.
class Tokens {
 public:
  size_t size() const { return all_.size(); }
  void push_back(const Token& token) { all_.push_back(token); }

  // An empty token beyond either end, so that looking around needs no checks.
  const Token& operator[](size_t at) const { return at < all_.size() ? all_[at] : kNothing; }
  Token& edit(size_t at) { return all_.at(at); }

  // Whether `at` is this opening bracket, and is closed.
  bool opens(size_t at, std::string_view bracket) const {
    return (*this)[at].text == bracket && (*this)[at].partner != Token::kAlone;
  }
  // The next token or, if `at` opens a bracket, the one after its partner.
  size_t past(size_t at) const {
    const uint32_t partner = (*this)[at].partner;
    return partner != Token::kAlone && partner > at ? partner + 1 : at + 1;
  }
  // The same in expressions, where `<` may compare.
  size_t past_in_code(size_t at) const { return (*this)[at].is("<") ? at + 1 : past(at); }
  // Past a word and its arguments, if it has any.
  size_t past_call(size_t at) const { return opens(at + 1, "(") ? past(at + 1) : at + 1; }

  void hide(size_t begin, size_t end);
  // Shows the range as one token, by default a name. The tree has the source's text for it.
  void collapse(size_t begin, size_t end, const char* shown = "_");

 private:
  static const Token kNothing;

  std::vector<Token> all_;
};

// Moves each line splice out of the token that it cuts. No other token moves.
void join_spliced_tokens(std::string& text);

// The tokens point into `text`, and have their lines from `line_starts`.
Tokens lex(std::string_view text, const std::vector<uint32_t>& line_starts);

// The tokens after the `#`.
Tokens lex_directive(const Token& directive);

}  // namespace magnet::c
