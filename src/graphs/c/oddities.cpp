#include "graphs/c/oddities.h"

#include <algorithm>

#include "graphs/c/heads.h"
#include "graphs/c/words.h"

namespace magnet::c {
namespace {

bool is_odd_argument(const Tokens& tokens, size_t begin, size_t end) {
  const Token &first = tokens[begin], &last = tokens[end - 1];
  if (first.is("{", "[")) return false;
  if (first.is(".", "->")) return true;
  if (end == begin + 1)
    return first.kind == Token::Kind::mark ||
           (!is_name(first) && first.is_word() && !first.is("this"));
  if (keyword_of(first) == Keyword::statement || first.is("throw")) return true;
  if (last.is("*", "&", "&&", "=", ";", ">", "const")) return true;
  if (begins_declaration(first) && !first.is("typename") && !tokens[begin + 1].is("(", "{"))
    return true;
  for (size_t at = begin; at + 1 < end; at = tokens.past_in_code(at)) {
    if (tokens[at].is(";") || (is_name(tokens[at]) && is_name(tokens[at + 1]))) return true;
  }
  return false;
}

void collapse_odd_arguments(Tokens& tokens, size_t word) {
  // A function that is declared or defined here keeps its parameters.
  const Token &last = tokens[word - 1], &next = tokens[tokens.past(word + 1)];
  const bool has_type = !last.hidden && !tokens[word].starts_line &&
                        (is_name(last) || keyword_of(last) == Keyword::type);
  if (has_type && !looks_like_macro(tokens[word])) return;
  if (tokens[word].before == nullptr && next.is("{", "const", "override", "noexcept")) return;
  for_each_item(tokens, word + 1, [&](size_t begin, size_t end) {
    if (begin == end) {
      tokens.edit(end).before = "_";
    } else if (is_odd_argument(tokens, begin, end)) {
      tokens.collapse(begin, end);
    }
  });
}

bool is_string(const Token& token) {
  return token.kind == Token::Kind::literal && token.text.ends_with('"');
}

// Shows `"a" SEPARATOR STRING(b)` as one literal.
void join_strings(Tokens& tokens, size_t first) {
  if (tokens[first + 1].begin == tokens[first].end) return;  // a literal's own suffix
  size_t end = first + 1;
  while (is_string(tokens[end]) || is_name(tokens[end])) end = tokens.past_call(end);
  tokens.collapse(first, end, "\"\"");
}

// As in `(char __user *)p`, `(__force int)x` and `int (WINAPI *f)()`.
bool is_remark_on_type(const Tokens& tokens, size_t at) {
  const Token &last = tokens[at - 1], &word = tokens[at], &next = tokens[at + 1];
  if (!is_name(word) || !(word.text.starts_with("__") || looks_like_attribute(word))) return false;
  if (last.is("(")) {
    return next.is("*") ? looks_like_attribute(word)
                        : is_name(next) || keyword_of(next) == Keyword::type;
  }
  return next.is("*") && (is_name(last) || keyword_of(last) == Keyword::type);
}

}  // namespace

void smooth_oddities(Tokens& tokens, size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) {
    const Token &token = tokens[at], &last = tokens[at - 1];
    if (token.hidden || token.instead != nullptr) continue;
    if (is_name(token) && tokens.opens(at + 1, "(")) {
      collapse_odd_arguments(tokens, at);
      if (token.is("offsetof")) tokens.collapse(at, at + 1);  // the grammar's own takes no `a.b`
    } else if (token.is("=") && tokens.opens(at + 1, "{") && !tokens[at - 2].is(".") &&
               tokens[tokens.past(at + 1)].is(",", ")") && !last.is("]")) {
      tokens.collapse(at + 1, tokens.past(at + 1));  // a default argument
    } else if (token.is("=") && tokens[at + 1].is("delete") && tokens[at + 2].is(";")) {
      tokens.hide(at, at + 2);  // the grammar has it for members alone
    } else if (is_string(token) && is_name(tokens[at + 1])) {
      join_strings(tokens, at);
    } else if (token.is("->") && tokens[at + 1].is("*") && !last.is("operator")) {
      tokens.collapse(at, at + 2, ".*");
    } else if (token.is("operator") && last.is(".", "->", "&", "return")) {
      tokens.collapse(at, std::min(past_operator(tokens, at), end));
    } else if ((token.is("typename") && last.is("(", ",", "=", "return", "?", ":")) ||
               (token.is("throw") && last.is("(", "?")) || (token.is("const") && last.is("new")) ||
               is_remark_on_type(tokens, at)) {
      tokens.hide(at, at + 1);
    }
  }
}

}  // namespace magnet::c
