#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/statements.h"
#include "graphs/syntax_tree.h"
#include "graphs/variables.h"

namespace magnet::c {

// What a C declarator declares, and what it makes of the type.
struct Declarator {
  const SyntaxNode* name = nullptr;        // null if it is abstract or broken
  const SyntaxNode* parameters = nullptr;  // if it declares a function
  int indirections = 0;                    // its pointers and dimensions
  bool is_array = false;
  bool is_reference = false;

  explicit Declarator(const SyntaxNode* declarator);
};

// The `f` of `a::b::f<T>` or `x.f`.
std::string_view unqualified_name(const SyntaxNode* name);

// What evaluating some C or C++ does.
struct Effects {
  struct Call {
    std::string_view name;
    size_t arguments;
  };
  std::vector<Access> accesses;
  std::vector<Call> calls;
  std::vector<const SyntaxNode*> bodies;  // of lambdas and statement expressions, not yet lowered
};

// Works out what expressions and declarations read, write and call.
class Expressions {
 public:
  explicit Expressions(Variables& variables) : variables_(variables) {}

  // `node` may be null.
  void evaluate(const SyntaxNode* node, Effects& effects);

  // Declares each variable of a declaration or a parameter in the current scope. One with no
  // initial value is written only if `has_value`.
  void declare(const SyntaxNode& declaration, bool has_value, Effects& effects);

 private:
  class Evaluation;

  struct Pointer {
    bool is_array = false;
    int indirections = 1;
    std::vector<uint32_t> targets = {};  // what the text so far has made it point into
  };

  void declare_one(const SyntaxNode& part, const SyntaxNode* type, bool has_value,
                   Effects& effects);
  void note_target(uint32_t pointer, const SyntaxNode* value);

  Variables& variables_;
  std::unordered_map<uint32_t, Pointer> pointers_;
  std::unordered_map<std::string_view, uint32_t> members_;
};

}  // namespace magnet::c
