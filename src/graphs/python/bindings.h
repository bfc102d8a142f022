#pragma once

// Which names a piece of Python binds, by its syntax alone.

#include <cstdint>
#include <vector>

#include "graphs/syntax_tree.h"

namespace magnet::python {

using Nodes = std::vector<const SyntaxNode*>;

bool is_comprehension(const SyntaxNode& node);
bool is_import(const SyntaxNode& node);

// The names, attributes and subscripts that the left side of an assignment lists. Takes null too.
Nodes targets_of(const SyntaxNode* left);

// Takes null too.
Nodes parameter_names(const SyntaxNode* parameters);

Nodes imported_names(const SyntaxNode& statement);

// Of the patterns of a case clause.
struct PatternNames {
  Nodes read;  // classes and constants
  Nodes captured;
};
PatternNames pattern_names(const SyntaxNode& clause);

struct Binding {
  // A definition is a function, a class or an import. Any other name holds data.
  enum class Kind : uint8_t { data, definition, global, nonlocal };

  std::string_view name;
  Kind kind;
};

// Of a module, function, class, lambda or comprehension, without the scopes within it. The names
// that it declares global or nonlocal come first.
std::vector<Binding> bindings_of(const SyntaxNode& scope);

}  // namespace magnet::python
