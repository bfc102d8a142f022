#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "graphs/python/bindings.h"
#include "graphs/python/program.h"

namespace magnet::python {

// Without those of the blocks, lambdas and comprehensions within, which have steps of their own.
void add_tokens(const SyntaxNode& node, Node& out);

// A step with the kind and line of `statement`, and the tokens of `own`, which may be null.
Draft draft_of(const SyntaxNode& statement, const SyntaxNode* own);

// The `f` of `f`, `a.f` or `a.f(x)`; empty for anything else, and for null.
std::string_view last_name(const SyntaxNode* expression);

// Works out what expressions read, write and call. It lowers their lambdas and comprehensions.
class Expressions {
 public:
  Expressions(Scopes& scopes, Program& program, size_t& depth)
      : scopes_(scopes), program_(program), depth_(depth) {}

  // These three take null too.
  void evaluate(const SyntaxNode* expression, Draft& draft);
  void assign(const SyntaxNode* left, bool is_certain, Draft& draft);
  void evaluate_defaults(const SyntaxNode* parameters, Draft& draft);

  // The head of a for statement or clause, once it has read what it goes through. That is evaluated
  // once, so its comprehensions go to `out`, before the loop.
  Draft start_loop(const SyntaxNode& loop, Block& out);

 private:
  class Evaluation;

  void add_access(Access access, Draft& draft) const;
  void lower_lambda(const SyntaxNode& lambda, Draft& draft);
  void lower_comprehension(const SyntaxNode& node, bool is_certain, Draft& draft);
  void lower_rounds(Draft head, std::span<const SyntaxNode* const> clauses, const SyntaxNode& whole,
                    uint32_t result, Block& out);
  void lower_clauses(std::span<const SyntaxNode* const> clauses, const SyntaxNode& whole,
                     uint32_t result, Block& out);

  Scopes& scopes_;
  Program& program_;
  size_t& depth_;
};

}  // namespace magnet::python
