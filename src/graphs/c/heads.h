#pragma once

// What stands before the body of a function, or before the value of a variable.

#include <cstddef>
#include <optional>
#include <string_view>

#include "graphs/c/tokens.h"

namespace magnet::c {

// Where each part of a function's head begins.
struct Head {
  size_t specifiers = 0;
  size_t qualifier = 0;  // the `A::` of `A::f`, or else the name
  size_t name = 0;
  size_t name_end = 0;
  size_t parameters = 0;  // their bracket
  size_t tail = 0;        // a result type after `->`, a constraint, or the values of members
  size_t end = 0;
  bool is_wrapped = false;  // in brackets, as in `int (*f(void))(int)`
};

// Past `a::b<c>::d`.
size_t past_qualified_name(const Tokens& tokens, size_t at, size_t end);

// The word before `at`, or before the template arguments that end there.
size_t word_before(const Tokens& tokens, size_t at);

// Past `operator` and its symbol or type.
size_t past_operator(const Tokens& tokens, size_t at);

// Whether a list in brackets can only be one of parameters.
bool declares_parameters(const Tokens& tokens, size_t open);

// Of all the words with brackets after them, picks the one that is no macro.
std::optional<Head> find_head(const Tokens& tokens, size_t begin, size_t end,
                              std::string_view class_name);

// These hide the words that no valid declaration has room for, which must be macros.
void hide_macros(Tokens& tokens, const Head& head, std::string_view class_name);
void hide_macros_of_variable(Tokens& tokens, size_t begin, size_t end);

// Calls `visit(begin, end)` for each item of a list in brackets.
template <class Visit>
void for_each_item(const Tokens& tokens, size_t open, Visit visit) {
  const size_t close = tokens.past(open) - 1;
  for (size_t begin = open + 1, end = begin; begin < close; begin = ++end) {
    while (end < close && !tokens[end].is(",")) end = tokens.past(end);
    visit(begin, end);
  }
}

}  // namespace magnet::c
