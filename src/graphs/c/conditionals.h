#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/c/tokens.h"

namespace magnet::c {

// The first word of each macro that a file defines, by the macro's name.
using Macros = std::unordered_map<std::string_view, std::string_view>;

// One way through a file's `#if`s, or through a branch that another way left out.
struct Reading {
  Tokens tokens;
  uint32_t fork = 0;  // where the `#if` of that branch is in the source
};

struct Readings {
  std::vector<Reading> all;  // the file's own first, and the others in the order of the source
  Macros macros;
  bool has_directives = false;
};

// Dead branches go. An `#if` whose branches all hold whole statements or declarations stays as it
// is. Of any other, one branch stays without its directives, and the rest become readings of their
// own. So every directive that is left stands between statements.
Readings resolve_conditionals(const Tokens& tokens);

}  // namespace magnet::c
