#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "graphs/c/conditionals.h"
#include "graphs/c/heads.h"
#include "graphs/c/tokens.h"

namespace magnet::c {

// What the grammar is shown for a macro that stands alone, and for a function that is parsed apart.
// A directive fits in a file, a namespace and a class alike.
inline constexpr const char* kPlaceholder = "\n#x\n";

// The tokens of one function.
struct FunctionRange {
  size_t begin = 0;  // before `template`
  Head head = {};
  size_t body = 0;  // its brace
  size_t end = 0;
  bool is_member = false;
  bool is_old_style = false;
  bool is_local = false;  // it lies in the body of another, or of a lambda
};

struct Outline {
  std::vector<FunctionRange> functions;
  std::vector<std::pair<size_t, size_t>> macros;  // that stand alone, as declarations
  std::vector<size_t> nameless;  // where statements begin that have no head to belong to
  bool has_statements = false;   // outside any function
  bool has_scopes = false;       // classes or namespaces
  bool has_declarations = false;
};

// Finds the functions by their brackets alone, so that no error in one can hide another, and edits
// the tokens so that the grammar can read them. Both throw Oversized.
Outline outline_of(Tokens& tokens, size_t begin, const Macros& macros);
Outline outline_of_bare_statements(Tokens& tokens, const Macros& macros);

}  // namespace magnet::c
