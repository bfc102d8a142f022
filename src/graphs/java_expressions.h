#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/java_names.h"
#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet {

// A step in the making.
struct StepDraft {
  Step step;
  std::vector<JavaClasses::Call> calls;
  Block before;  // the switch expressions and lambdas inside it, which have steps of their own
};

// The last name in a type, without its arguments. Empty for null, arrays and primitives.
std::string_view simple_type_name(const SyntaxNode* type);

// Adds the tokens under `node`, but for those of the statements and classes nested in it.
void add_own_tokens(const SyntaxNode& node, Node& out);

// Works out what expressions and declarations read, write and call.
class JavaExpressions {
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

  JavaExpressions(Host& host, JavaVariables& variables, const JavaClasses& classes)
      : host_(host), variables_(variables), classes_(classes) {}

  // Adds `node`, which may be null, to the draft. Its variables are declared in the current scope.
  void evaluate(const SyntaxNode* node, StepDraft& draft);

  // Declares and writes the local variable `name`.
  void define(const SyntaxNode& name, const SyntaxNode* type, StepDraft& draft);

  // Declares the pattern variables that are bound when `condition`, which has been evaluated,
  // comes out as `outcome` (JLS 6.3.1).
  void declare_bindings(const SyntaxNode* condition, bool outcome);

 private:
  class Evaluation;

  Host& host_;
  JavaVariables& variables_;
  const JavaClasses& classes_;
  std::unordered_map<const SyntaxNode*, uint32_t> bindings_;  // by the pattern's name
  std::unordered_map<std::string_view, uint32_t> members_;
};

}  // namespace magnet
