#pragma once

// Where a declaration's parts end, and which of its words are macros.

#include <cstddef>
#include <optional>
#include <string_view>

#include "graphs/c/tokens.h"

namespace magnet::c {

bool is_access(const Token& token);
bool is_class_key(const Token& token);

// K&R's `(a, b)`, with a declaration after it.
bool is_old_style_list(const Tokens& tokens, size_t open);

// Whether the word at `at`, with its arguments, is a declaration by itself and no part of the next.
bool is_lone_macro(const Tokens& tokens, size_t at, size_t end, std::string_view class_name);

// Past each `template <...>` and its constraint.
size_t past_template_heads(const Tokens& tokens, size_t at, size_t end);

// The `;`, `=` or `{` that ends what begins a declaration, or where another must begin.
size_t end_of_head(const Tokens& tokens, size_t begin, size_t end);

// Between `class` and its brace. Returns the class's name, or nothing if the brace holds a value.
std::optional<std::string_view> hide_macros_of_class(Tokens& tokens, size_t keyword, size_t brace);

// As in `} PACKED name;`. Returns where the words after the brace end.
size_t hide_macros_after_class(Tokens& tokens, size_t after);

}  // namespace magnet::c
