#pragma once

// What the kinds of four grammars have in common. A stored model depends on all of it.

#include <cstdint>
#include <string_view>

namespace magnet::general {

enum class Syntax : uint8_t {
  other,    // an operation that is known by its kind alone
  skipped,  // with all that is below it
  type,     // all that is below it is words

  // Leaves.
  name,
  member_name,
  constant,
  text,

  // These get no node: their children hang on the nearest ancestor that does.
  wrapper,
  arguments,
  declaration,  // each child declares a name
  declarator,   // the first child stands for it
  pattern,      // each child stands for it

  function,
  call,
  member,     // the last child is a name that belongs to the others
  keyword,    // the first child is such a name
  binding,    // gives the name that its first child declares a value, if it has a second
  operation,  // is known by its operator
  array,      // declares one
  index,
  branch,
  choice,
  loop,
  loop_over,  // its first child may declare a name
};

Syntax syntax_of(std::string_view kind);

// One spelling for an operator in all the languages.
struct Operator {
  std::string_view spelling;
  bool commutes = false;
  bool mirrored = false;  // a > b is read as b < a
};
Operator operator_of(std::string_view token);

}  // namespace magnet::general
