#include "graphs/c/declarations.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graphs/c/bodies.h"
#include "graphs/c/heads.h"
#include "graphs/c/words.h"

namespace magnet::c {
namespace {

// Past what follows `requires`: operands that `&&` and `||` join.
size_t past_constraint(const Tokens& tokens, size_t at, size_t end) {
  do {
    ++at;
    while (at < end && tokens[at].is("!", "::", "not", "template")) ++at;
    if (tokens[at].is("requires")) at = tokens.past_call(at);
    const bool is_word = tokens[at].is_word();
    at = looks_like_macro(tokens[at]) ? tokens.past_call(at) : tokens.past(at);
    if (is_word && tokens.opens(at, "<")) at = tokens.past(at);
  } while (at < end && tokens[at].is("&&", "||", "and", "or", "::"));
  return std::min(at, end);
}

}  // namespace

bool is_access(const Token& token) {
  return token.is("public", "protected", "private");
}

bool is_class_key(const Token& token) {
  return token.is("class", "struct", "union", "enum");
}

bool is_old_style_list(const Tokens& tokens, size_t open) {
  if (!tokens.opens(open, "(") || !is_name(tokens[open - 1]) || !tokens[open + 1].is_word()) {
    return false;
  }
  const size_t after = tokens.past(open);
  for (size_t at = open + 1; at < after - 1; at += 2) {
    if (!tokens[at].is_word() || !tokens[at + 1].is(",", ")")) return false;
  }
  return tokens[after].is_word() || tokens[after].is_directive();
}

bool is_lone_macro(const Tokens& tokens, size_t at, size_t end, std::string_view class_name) {
  const Token& word = tokens[at];
  if (!is_name(word) || word.text == class_name) return false;
  const size_t after = tokens.past_call(at);
  const Token& next = tokens[after];
  const bool has_arguments = after > at + 1, is_macro = looks_like_macro(word);
  if (word.is("_Pragma", "__pragma")) return true;
  if (!is_macro && !has_arguments) return false;
  if (after >= end || next.is("}") || is_access(next)) return true;
  if (next.is(";")) return is_macro && (has_arguments || !tokens[at - 1].is("}"));
  if (next.is("template", "namespace", "typedef", "using")) return true;
  if (!next.starts_line || !(next.is_word() || next.is_directive() || next.is("~", "["))) {
    return false;
  }
  if (next.is("try", "noexcept", "throw", "override", "final", "requires")) return false;
  const bool starts_declaration = begins_declaration(next) && !next.is("const", "volatile");
  const bool is_apart = next.line > tokens[after - 1].line + 1;
  if (is_apart && (is_macro || starts_declaration || is_name(next))) return true;
  if (looks_like_attribute(word)) return false;
  if (!is_macro) return starts_declaration && !word.text.starts_with("__");
  if (has_part(word, {"begin", "end", "push", "pop", "namespace", "object", "gadget", "pragma",
                      "warning", "warnings", "diagnostic", "declare"})) {
    return true;
  }
  // `RESULT(int)` on the line before `f()` is its type.
  const size_t after_next = tokens.past_call(after);
  const bool is_type =
      is_name(next) && !looks_like_macro(next) && next.text != class_name && after_next > after + 1;
  return has_arguments && !is_type && !(next.is("const") && tokens[after + 1].is("{"));
}

size_t past_template_heads(const Tokens& tokens, size_t at, size_t end) {
  while (at < end && tokens[at].is("template") && tokens.opens(at + 1, "<")) {
    at = tokens.past(at + 1);
    if (tokens[at].is("requires")) at = past_constraint(tokens, at, end);
  }
  return at;
}

size_t end_of_head(const Tokens& tokens, size_t begin, size_t end) {
  bool has_class_key = false, has_brackets = false, in_member_values = false;
  for (size_t at = begin; at < end;) {
    const Token &token = tokens[at], &last = tokens[at - 1];
    if (token.is(";", "=", "}") || token.is_directive()) return at;
    if (token.is("{")) {
      const bool is_value = in_member_values &&
                            (last.is(">") || (last.is_word() && tokens[at - 2].is(":", ",", "::")));
      if (!is_value) return at;
    }
    const bool starts_anew = token.is("namespace")  ? !last.is("using", "inline")
                             : token.is("template") ? tokens[at + 1].is("<")
                                                    : is_access(token) && tokens[at + 1].is(":");
    if (at > begin && starts_anew) return at;
    has_class_key |= is_class_key(token);
    in_member_values |= token.is(":") && has_brackets && !has_class_key;
    has_brackets |= token.is("(");
    if (token.is("operator")) {
      at = past_operator(tokens, at);
    } else {
      at = token.is("requires") ? past_constraint(tokens, at, end) : tokens.past(at);
    }
  }
  return end;
}

std::optional<std::string_view> hide_macros_of_class(Tokens& tokens, size_t keyword, size_t brace) {
  const bool is_enum = tokens[keyword].is("enum");
  // Of the words up to the bases, one is the name: the last that is no macro, or else the last.
  std::vector<std::pair<size_t, size_t>> words;
  size_t name = 0, at = keyword + 1;
  while (at < brace && !tokens[at].is(":")) {
    const size_t first = at;
    if (!is_name(tokens[at]) || (tokens[at].is("final") && !words.empty())) {
      at = tokens[at].is_word() ? tokens.past_call(at) : tokens.past(at);
      continue;
    }
    at = tokens.opens(at + 1, "(") ? tokens.past(at + 1) : past_qualified_name(tokens, at, brace);
    const auto is_plain = [&](size_t word) {
      return !looks_like_macro(tokens[word]) && !looks_like_attribute(tokens[word]);
    };
    if (!words.empty() && (is_plain(first) || !is_plain(words[name].first))) name = words.size();
    words.emplace_back(first, at);
  }
  // `struct point p {1, 2};` declares a variable.
  if (words.size() == 2 && name == 1 && at == brace && !looks_like_macro(tokens[words[0].first]) &&
      !is_enum && !holds(tokens, brace, ";") && !holds(tokens, brace, "{")) {
    return std::nullopt;
  }
  std::string_view class_name;
  for (size_t index = 0; index < words.size(); ++index) {
    const auto [first, last] = words[index];
    if (index != name) {
      tokens.hide(first, last);
    } else if (tokens[last - 1].is(")")) {
      tokens.collapse(first, last);
    } else {
      class_name = tokens[word_before(tokens, last)].text;
    }
  }
  return class_name;
}

size_t hide_macros_after_class(Tokens& tokens, size_t after) {
  size_t stop = after;
  while (is_name(tokens[stop]) && !tokens[stop].starts_line) stop = tokens.past_call(stop);
  for (size_t at = after; at < stop && tokens[stop].is(";"); at = tokens.past_call(at)) {
    const bool has_company = tokens.past_call(after) < stop || tokens[at + 1].is("(");
    if (has_company && (looks_like_macro(tokens[at]) || looks_like_attribute(tokens[at]))) {
      tokens.hide(at, tokens.past_call(at));
    }
  }
  return stop;
}

}  // namespace magnet::c
