#pragma once

// The names of the functions that a fragment defines, and of their parameters. Where an exercise
// dictates them, they tell its solutions from all others.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graphs/syntax_tree.h"

namespace magnet {

// What a front end knows of them. Types are not resolved, so a name goes by its spelling.
struct OwnNames {
  // What a name can stand for, where its place rules something out, as after a dot.
  enum class Meaning : uint8_t { foreign, function, field, function_or_field };

  std::vector<std::string_view> functions;  // a constructor's name is that of its class
  std::vector<std::string_view> parameters;
  std::unordered_set<std::string_view> fields;
  std::unordered_map<const SyntaxNode*, Meaning> meanings;
};

// Calls the functions f1, f2 and so on, but for `main`, and the parameters p1, p2 and so on.
// Returns the tree's text with the same changes, for a compiler.
std::string hide_own_names(const OwnNames& own, SyntaxTree& tree);

}  // namespace magnet
