#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/java/names.h"
#include "graphs/java/operations.h"
#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet::java {

// A step in the making.
struct StepDraft {
  Step step;
  std::vector<Classes::Call> calls;
  Block before;  // the switch expressions and lambdas inside it, which have steps of their own
};

// The last name in a type, without its arguments. Empty for null, arrays and primitives.
std::string_view simple_type_name(const SyntaxNode* type);

// Adds the tokens under `node`, but for those of the statements and classes nested in it.
void add_own_tokens(const SyntaxNode& node, Node& out);

// Works out what expressions and declarations read, write and call.
class Expressions {
 public:
  // Lowers the parts of an expression that hold statements.
  class Host {
   public:
    virtual ~Host() = default;
    virtual void lower_lambda(const SyntaxNode& lambda, StepDraft& draft) = 0;
    virtual void lower_switch_value(const SyntaxNode& choice, bool conditional,
                                    StepDraft& draft) = 0;
    virtual void lower_local_class(const SyntaxNode& declaration, StepDraft& draft) = 0;
    virtual uint32_t current_class() const = 0;
  };

  Expressions(Host& host, Variables& variables, const Classes& classes, Operations& operations)
      : host_(host), variables_(variables), classes_(classes), operations_(operations) {}

  // Adds `node`, which may be null, to the draft. Its variables are declared in the current scope.
  void evaluate(const SyntaxNode* node, StepDraft& draft);

  // Declares and writes the local variable `name`, with the draft's last value or else an input.
  void define(const SyntaxNode& name, const SyntaxNode* type, StepDraft& draft,
              bool is_input = true);

  // Declares the pattern variables that are bound when `condition`, which has been evaluated,
  // comes out as `outcome` (JLS 6.3.1).
  void declare_bindings(const SyntaxNode* condition, bool outcome);

 private:
  class Evaluation;

  Host& host_;
  Variables& variables_;
  const Classes& classes_;
  Operations& operations_;
  std::unordered_map<const SyntaxNode*, uint32_t> bindings_;  // by the pattern's name
  std::unordered_map<std::string_view, uint32_t> members_;
};

}  // namespace magnet::java
