#include "graphs/c/outline.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "graphs/c/bodies.h"
#include "graphs/c/declarations.h"
#include "graphs/c/words.h"
#include "graphs/oversized.h"

namespace magnet::c {
namespace {

class Outliner {
 public:
  Outliner(Tokens& tokens, const Macros& macros) : tokens_(tokens), macros_(macros) {}

  void read_file(size_t begin) { read_scope(begin, tokens_.size(), {}); }
  void read_bare_statements();
  const Outline& outline() const { return outline_; }

 private:
  struct Scope {
    bool is_class = false;
    bool is_local = false;
    std::string_view class_name = {};
  };

  // Each of these returns where it stopped: at `at` if it found nothing of its kind.
  size_t read_access_label(size_t at, const Scope& scope);
  size_t read_lone_macro(size_t at, size_t end, const Scope& scope);
  size_t read_stray_statement(size_t at, size_t end);
  size_t read_stray_block(size_t brace);
  size_t read_declaration(size_t begin, size_t end, const Scope& scope);
  size_t read_old_style(size_t begin, size_t stop, size_t end, const Scope& scope);
  size_t read_braces(size_t begin, size_t specifiers, size_t brace, const Scope& scope);
  size_t read_class(size_t keyword, size_t brace, const Scope& scope);
  size_t read_value(size_t at, size_t end);
  size_t add_function(FunctionRange function, const Scope& scope);

  void add_macro(size_t begin, size_t end, const Scope& scope);
  void read_scope(size_t begin, size_t end, const Scope& scope);
  void read_code(size_t begin, size_t end, bool is_block);

  Tokens& tokens_;
  const Macros& macros_;
  Outline outline_;
  size_t depth_ = 0;
  bool is_astray_ = false;  // among statements outside any function
  // The last search for an old-style definition: where it ended, and the brackets that it found.
  size_t old_style_stop_ = 0, old_style_parameters_ = 0;
};

void Outliner::read_bare_statements() {
  outline_.has_statements = true;
  read_code(0, tokens_.size(), true);
}

void Outliner::read_code(size_t begin, size_t end, bool is_block) {
  const Nesting nesting(depth_);
  mend_statements(tokens_, begin, end, is_block, macros_, [&](size_t at, size_t limit) {
    return read_declaration(at, limit, {.is_local = true});
  });
}

void Outliner::read_scope(size_t begin, size_t end, const Scope& scope) {
  const Nesting nesting(depth_);
  for (size_t at = begin, next = 0; at < end; at = std::max(next, at + 1)) {
    if (tokens_[at].is_directive() || tokens_[at].is(";", "}")) continue;
    if (next = read_access_label(at, scope); next > at) continue;
    if (next = read_stray_statement(at, end); next > at) continue;
    if (next = read_lone_macro(at, end, scope); next > at) continue;
    next = read_declaration(at, end, scope);
  }
}

size_t Outliner::read_access_label(size_t at, const Scope& scope) {
  if (is_access(tokens_[at])) {
    const size_t colon = tokens_[at + 1].is_word() ? at + 2 : at + 1;  // `public slots:`
    if (!tokens_[colon].is(":")) return at;
    tokens_.hide(at + 1, colon);
    return colon + 1;
  }
  if (!scope.is_class || !is_name(tokens_[at]) || !tokens_[at + 1].is(":") ||
      tokens_[at + 2].kind == Token::Kind::literal) {
    return at;
  }
  tokens_.edit(at).instead = "public";  // `signals:`
  return at + 2;
}

size_t Outliner::read_stray_statement(size_t at, size_t end) {
  if (keyword_of(tokens_[at]) != Keyword::statement && !tokens_[at].is("try", "catch")) return at;
  outline_.has_statements = true;
  if (!std::exchange(is_astray_, true)) outline_.nameless.push_back(at);
  while (at < end && !tokens_[at].is(";", "{")) at = tokens_.past_in_code(at);
  return tokens_.past(at);
}

size_t Outliner::read_lone_macro(size_t at, size_t end, const Scope& scope) {
  if (!is_lone_macro(tokens_, at, end, scope.class_name)) return at;
  size_t after = tokens_.past_call(at);
  if (after > at + 1) {
    if (const size_t next = read_old_style(at, after, end, scope); next > at) return next;
    outline_.has_declarations = true;
    // A macro may be given whole functions.
    if (!scope.is_local && holds(tokens_, at + 1, "{")) {
      const size_t nameless = outline_.nameless.size();
      read_scope(at + 2, after - 1, scope);
      outline_.nameless.resize(nameless);  // or lambdas, or statements
      is_astray_ = false;
    }
  }
  if (after < end && tokens_[after].is(";")) ++after;
  add_macro(at, after, scope);
  return after;
}

void Outliner::add_macro(size_t begin, size_t end, const Scope& scope) {
  if (scope.is_local) {
    tokens_.collapse(begin, end, kPlaceholder);
  } else {
    outline_.macros.emplace_back(begin, end);  // the functions within it are still to be parsed
  }
}

size_t Outliner::read_declaration(size_t begin, size_t end, const Scope& scope) {
  const size_t specifiers = past_template_heads(tokens_, begin, end);
  const size_t stop = end_of_head(tokens_, specifiers, end);
  const Token& first = tokens_[specifiers];
  if (stop < end && tokens_[stop].is("{")) return read_braces(begin, specifiers, stop, scope);
  if (const size_t next = read_old_style(begin, stop, end, scope); next > begin) return next;
  if (stop >= end || !tokens_[stop].is(";", "=")) {
    // Words that lead to no declaration are macros, unless they are prose.
    if (stop < end && tokens_[stop].is_word()) add_macro(begin, stop, scope);
    return stop;
  }
  const std::optional<Head> head = find_head(tokens_, specifiers, stop, scope.class_name);
  const bool has_parameters = head && (declares_parameters(tokens_, head->parameters) ||
                                       tokens_[head->parameters + 1].is(")"));
  if (has_parameters && !first.is("using", "static_assert")) {
    hide_macros(tokens_, *head, scope.class_name);
  } else if (!tokens_[begin - 1].is("}") || first.starts_line) {
    hide_macros_of_variable(tokens_, specifiers, stop);
  }
  const bool is_expression = is_name(first) && depth_ == 1 && !has_parameters &&
                             tokens_[specifiers + 1].is("(", "=", ".", "->", "[", "<<", "+", "-");
  outline_.has_statements |= is_expression && !tokens_[begin - 1].is("}");
  outline_.has_declarations |= has_parameters || keyword_of(first) != Keyword::none;
  return read_value(stop, end);
}

// Up to the `;`. A value may hold lambdas.
size_t Outliner::read_value(size_t at, size_t end) {
  const size_t begin = at;
  while (at < end && !tokens_[at].is(";") && !tokens_[at].is_directive()) {
    at = tokens_.past_in_code(at);
  }
  if (at > begin) read_code(begin, std::min(at, end), false);
  return at;
}

// K&R: `f(a, b) int a, b; {`. Only there does a `;` stand before a brace outside a function.
size_t Outliner::read_old_style(size_t begin, size_t stop, size_t end, const Scope& scope) {
  if (scope.is_class || scope.is_local) return begin;
  if (old_style_stop_ <= begin) {
    size_t at = begin, last = begin;
    old_style_parameters_ = 0;
    for (; at < end && !tokens_[at].is("{", "}", "="); at = tokens_.past(at)) {
      if (is_old_style_list(tokens_, at)) old_style_parameters_ = at;
      if (!tokens_[at].is_directive()) last = at;
    }
    old_style_stop_ = at;
    if (!tokens_.opens(at, "{") || !tokens_[last].is(";")) old_style_parameters_ = 0;
  }
  if (old_style_parameters_ <= begin || old_style_parameters_ >= stop) return begin;
  std::optional<Head> head = find_head(tokens_, begin, tokens_.past(old_style_parameters_), {});
  if (!head) return begin;
  return add_function(
      {.begin = begin, .head = *head, .body = old_style_stop_, .is_old_style = true}, scope);
}

size_t Outliner::read_braces(size_t begin, size_t specifiers, size_t brace, const Scope& scope) {
  size_t keyword = brace;
  for (size_t at = specifiers; at < brace && !tokens_[at].is("->", ":"); at = tokens_.past(at)) {
    if (is_class_key(tokens_[at]) && !tokens_[at - 1].is("enum")) keyword = at;
    if (tokens_[at].is("namespace") || (tokens_[at].is("extern") && at + 2 == brace)) {
      size_t name_end = at + 2;
      while (name_end < brace && tokens_[name_end].is("::", "inline")) name_end += 2;
      if (tokens_[name_end - 1].is("inline")) ++name_end;
      if (tokens_.opens(at + 1, "[")) name_end = brace;
      tokens_.hide(name_end, brace);
      if (!tokens_[at - 1].is("inline")) tokens_.hide(begin, at);
      outline_.has_scopes = true;
      return brace + 1;  // its members are read as the file's are, so its depth costs no stack
    }
  }
  if (!tokens_.opens(brace, "{")) return brace + 1;
  const size_t after = tokens_.past(brace);
  std::optional<Head> head = find_head(tokens_, specifiers, brace, scope.class_name);
  if (head && keyword < brace) {
    // `struct A *f() {` is a function, and `struct ALIGNED(8) A {` is none.
    const Token& name = tokens_[head->name];
    const bool ends_head = tokens_.past(head->parameters) == brace;
    if (head->name <= keyword + 1 || ((looks_like_macro(name) || looks_like_attribute(name)) &&
                                      !(ends_head && holds_statements(tokens_, brace)))) {
      head.reset();
    }
  }
  const bool has_members = holds(tokens_, brace, "public") || holds(tokens_, brace, "private");
  const bool is_list =
      after > brace + 2 && !holds(tokens_, brace, ";") && holds(tokens_, brace, ",");
  if (head && !(looks_like_macro(tokens_[head->name]) && tokens_[after].is(";") &&
                (has_members || is_list))) {
    return add_function({.begin = begin, .head = *head, .body = brace}, scope);
  }
  if (keyword < brace) {
    for (size_t at = specifiers; at < keyword; at = tokens_.past_call(at)) {
      if (is_name(tokens_[at])) tokens_.hide(at, tokens_.past_call(at));
    }
    return read_class(keyword, brace, scope);
  }
  if (tokens_[specifiers].is("[") ||
      tokens_[brace - 1].is("]")) {  // a lambda, or an array's values
    read_code(brace, after, false);
    return after;
  }
  if (holds_statements(tokens_, brace)) {
    if (begin == brace) return read_stray_block(brace);
    outline_.nameless.push_back(begin);
    return after;
  }
  if (has_members || holds(tokens_, brace, ";") || (!is_list && !tokens_[after].is(";", ","))) {
    // A macro opens a class or a namespace.
    if (begin == brace) return read_stray_block(brace);
    const bool is_class = has_members || tokens_[after].is(";");
    tokens_.collapse(specifiers, brace, is_class ? "struct" : "namespace");
    read_scope(brace + 1, after - 1, {is_class, scope.is_local});
    return after;
  }
  hide_macros_of_variable(tokens_, specifiers, brace);
  read_code(brace, after, false);
  return after;
}

size_t Outliner::read_stray_block(size_t brace) {
  outline_.has_statements = true;
  if (!std::exchange(is_astray_, true)) outline_.nameless.push_back(brace);
  return tokens_.past(brace);
}

size_t Outliner::read_class(size_t keyword, size_t brace, const Scope& scope) {
  outline_.has_scopes = true;
  const size_t after = tokens_.past(brace);
  const std::optional<std::string_view> name = hide_macros_of_class(tokens_, keyword, brace);
  if (!name) return after;
  if (!tokens_[keyword].is("enum")) read_scope(brace + 1, after - 1, {true, scope.is_local, *name});
  const size_t stop = hide_macros_after_class(tokens_, after);
  if (tokens_[stop].is(";")) return stop;
  // `struct A {} main() {}` passes for C.
  const Token& next = tokens_[after];
  if (next.is("int", "void", "main")) tokens_.edit(after - 1).after = ";";
  return after;
}

size_t Outliner::add_function(FunctionRange function, const Scope& scope) {
  size_t end = tokens_.past(function.body);
  while (tokens_[end].is("catch") && tokens_.opens(tokens_.past_call(end), "{")) {
    end = tokens_.past(tokens_.past_call(end));
  }
  function.end = end;
  function.is_member = scope.is_class;
  function.is_local = scope.is_local;
  hide_macros(tokens_, function.head, scope.class_name);
  outline_.functions.push_back(function);
  is_astray_ = false;
  if (function.head.tail < function.body && !function.is_old_style) {
    read_code(function.head.tail, function.body, false);
  }
  read_code(function.body, end, true);
  return end;
}

}  // namespace

Outline outline_of(Tokens& tokens, size_t begin, const Macros& macros) {
  Outliner outliner(tokens, macros);
  outliner.read_file(begin);
  return outliner.outline();
}

Outline outline_of_bare_statements(Tokens& tokens, const Macros& macros) {
  Outliner outliner(tokens, macros);
  outliner.read_bare_statements();
  return outliner.outline();
}

}  // namespace magnet::c
