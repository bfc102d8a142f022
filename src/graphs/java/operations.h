#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/statements.h"
#include "graphs/syntax_tree.h"
#include "graphs/variables.h"

namespace magnet::java {

// Turns Java expressions into three-address code. Each method appends to a step's code, where the
// last operation is the value so far.
class Operations {
 public:
  using Code = std::vector<Operation>;

  // Unless `wanted`, no code is made.
  Operations(const Variables& variables, bool wanted) : variables_(variables), wanted_(wanted) {}

  // Scopes are the caller's business: it says which variable each name stands for.
  void note(const SyntaxNode& name, uint32_t variable);
  // `type` may be null.
  void declare(uint32_t variable, const SyntaxNode& name, const SyntaxNode* type);

  void translate(const SyntaxNode& expression, Code& code) const;
  void input(Code& code) const;
  void assign(uint32_t variable, Code& code) const;
  void apply(std::string_view opcode, bool has_result, Code& code) const;

 private:
  class Translation;

  struct Local {
    std::string_view name, type;
  };

  Operation access(Operation::Form form, uint32_t variable) const;

  const Variables& variables_;
  bool wanted_;
  std::unordered_map<const SyntaxNode*, uint32_t> noted_;
  std::unordered_map<uint32_t, Local> locals_;
};

}  // namespace magnet::java
