#pragma once

// What a word is, or by its spelling seems to be.

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "graphs/c/tokens.h"

namespace magnet::c {

enum class Keyword : uint8_t {
  none,
  type,       // int
  computed,   // decltype(...)
  tag,        // struct, typename
  specifier,  // static: before a function's name, never after it
  qualifier,  // const: on either side
  attribute,  // alignas(...), noexcept(...): its brackets hold no parameters
  statement,  // if
  other,
};

Keyword keyword_of(const Token& token);

// A word that is no keyword.
bool is_name(const Token& token);

// A keyword that no expression begins with, but for casts such as `int(x)`.
bool begins_declaration(const Token& token);

// A name in capitals, but perhaps for a short prefix as in `Py_UNUSED`.
bool looks_like_macro(const Token& token);

// A name such as `__user` or `DLL_EXPORT`, which is more likely a remark on a type than a type.
bool looks_like_attribute(const Token& token);

// Whether one of the parts of `for_each_cpu` or `ForEachCpu` is in the list, which is in lower
// case.
bool has_part(const Token& word, std::initializer_list<std::string_view> parts);

}  // namespace magnet::c
