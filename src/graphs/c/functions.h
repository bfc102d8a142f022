#pragma once

#include <string>
#include <vector>

#include "graphs/front_end.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

// Null unless the node defines a function.
const SyntaxNode* body_of(const SyntaxNode& definition);

// With its scopes, as it is written, but on one line.
std::string name_of_function(const SyntaxNode& definition);

// The functions that have a body, in the order of their starts.
std::vector<FunctionSyntax> find_functions(const SyntaxTree& tree);

}  // namespace magnet::c
