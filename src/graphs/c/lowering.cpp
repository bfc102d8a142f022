#include "graphs/c/lowering.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "graphs/c/expressions.h"
#include "graphs/c/functions.h"
#include "graphs/oversized.h"

namespace magnet::c {
namespace {

using Scope = Variables::Scope;

constexpr size_t kMaxOverloads = 64;

bool is_statement(const SyntaxNode& node) {
  return node.kind.ends_with("_statement") || node.is("for_range_loop");
}

bool is_conditional_directive(const SyntaxNode& node) {
  return node.is("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef");
}

bool is_always_true(const SyntaxNode* condition) {
  return condition == nullptr || std::ranges::all_of(condition->subtree(), [](const auto& part) {
           return !part.is_token() || part.is("true") || part.text == "1";
         });
}

// The tokens under `node`, but for those of the statements and classes nested in it.
void add_own_tokens(const SyntaxNode& node, Node& out) {
  for (const SyntaxNode* part = &node; part != node.end();) {
    if (part->is_token() && !part->text.empty()) out.tokens.push_back(part->token());
    const bool nested =
        part->is("lambda_expression", "compound_statement", "field_declaration_list");
    part = nested ? part->end() : part + 1;
  }
}

class Lowering {
 public:
  std::vector<Function> lower(const SyntaxNode& root) {
    const std::vector<const SyntaxNode*> parts = root.named_children();
    const auto is_definition = [](const SyntaxNode& node) {
      return node.is("function_definition");
    };
    const auto runs = [](const SyntaxNode* node) { return is_statement(*node) && node->size > 2; };
    if (std::ranges::none_of(root.subtree(), is_definition) && std::ranges::any_of(parts, runs)) {
      lower_function("<statements>", root, {}, [&](Block& body) { lower_children(root, body); });
    } else {
      lower_definitions(root);
    }
    link_calls();
    return std::move(functions_);
  }

 private:
  struct Cases {
    uint32_t selector;  // its step
    std::vector<LabelId> labels = {};
    std::optional<LabelId> otherwise = std::nullopt;
  };

  // Of one function or lambda. A jump with nowhere to go leaves it.
  struct Context {
    uint32_t function = 0;
    bool in_lambda = false;
    LabelId break_to = kReturnLabel;
    LabelId continue_to = kReturnLabel;
    Cases* cases = nullptr;
    std::map<std::string_view, LabelId> labels = {};
  };

  struct Overload {
    uint32_t function;
    size_t fewest, most;  // arguments
  };

  struct PlacedCall {
    uint32_t function, step;
    Effects::Call call;
  };

  // Functions

  // Finds the functions in a file, a namespace, a class or a template, and in every branch of #if.
  void lower_definitions(const SyntaxNode& parent) {
    for (const SyntaxNode* node = &parent + 1; node != parent.end(); ++node) {
      if (node->is("function_definition")) {
        lower_definition(*node);
        node = node->end() - 1;
      } else if (node->is("field_declaration_list")) {
        declare_fields(*node);
      } else if (node->is("declaration") && node->child("declarator") != nullptr) {
        if (const SyntaxNode* type = node->child("type")) lower_type(*type);
        Effects unused;
        expressions_.declare(*node, false, unused);
        lower_local_classes(*node, node->child("type"));
        node = node->end() - 1;
      }
    }
  }

  // Those in the lambdas of a global's value.
  void lower_local_classes(const SyntaxNode& declaration, const SyntaxNode* type) {
    for (const SyntaxNode* node = type != nullptr ? type->end() : &declaration;
         node != declaration.end(); ++node) {
      if (!node->is("function_definition")) continue;
      lower_definition(*node);
      node = node->end() - 1;
    }
  }

  void declare_fields(const SyntaxNode& list) {
    for (const SyntaxNode* field : list.named_children()) {
      if (!field->is("field_declaration")) continue;
      const Declarator declarator(field->child("declarator"));
      variables_.declare_field({}, text_of(declarator.name),
                               unqualified_name(field->child("type")));
    }
  }

  void lower_type(const SyntaxNode& type) {
    const Nesting nesting(depth_);
    lower_definitions(type);
  }

  void lower_definition(const SyntaxNode& definition) {
    const Nesting nesting(depth_);
    const Scope scope(variables_);
    const Declarator declarator(definition.child("declarator"));
    const SyntaxNode* body = body_of(definition);
    if (body == nullptr) return;

    Step entry;
    Effects effects;
    Overload overload = define_parameters(declarator.parameters, effects);
    for (const SyntaxNode* part : definition.named_children()) {
      if (part != body && !part->is("field_initializer_list")) add_own_tokens(*part, entry.node);
      if (part->is("declaration")) expressions_.declare(*part, true, effects);  // K&R parameters
    }
    entry.accesses = std::move(effects.accesses);
    overload.function = functions_.size();
    std::vector<Overload>& overloads = overloads_[unqualified_name(declarator.name)];
    if (overloads.size() < kMaxOverloads) overloads.push_back(overload);
    lower_function(name_of_function(definition), definition, std::move(entry), [&](Block& out) {
      lower_member_values(definition.child_of_kind("field_initializer_list"), out);
      lower_statement(body, out);
    });
  }

  Overload define_parameters(const SyntaxNode* list, Effects& effects) {
    Overload overload{0, 0, 0};
    if (list == nullptr) return overload;
    for (const SyntaxNode* parameter : list->named_children()) {
      if (parameter->text == "void") continue;
      expressions_.declare(*parameter, true, effects);
      if (parameter->is("identifier")) {  // K&R, with no type yet
        variables_.declare(parameter->text, variables_.new_local());
        effects.accesses.push_back({{variables_.count() - 1}, Access::Mode::write});
      }
      overload.fewest += parameter->is("parameter_declaration", "identifier") ? 1 : 0;
      ++overload.most;
    }
    if (list->text.find("...") != std::string_view::npos) overload.most = SIZE_MAX;
    return overload;
  }

  void lower_member_values(const SyntaxNode* list, Block& out) {
    if (list == nullptr) return;
    for (const SyntaxNode* member : list->named_children()) {
      const uint32_t field = variables_.find_field(unqualified_name(member->first_named_child()));
      add_step(*member, member, out).accesses.push_back({{field}, Access::Mode::write});
    }
  }

  template <class LowerBody>
  void lower_function(std::string name, const SyntaxNode& syntax, Step entry,
                      LowerBody lower_body) {
    const auto index = static_cast<uint32_t>(functions_.size());
    entry.node.kind = "entry";
    functions_.push_back({std::move(name), &syntax, {std::move(entry)}, {}});
    Context outer = std::exchange(context_, {index});
    Block body;
    lower_body(body);
    context_ = std::move(outer);
    functions_[index].body = std::move(body);
    functions_[index].steps.emplace_back().node.kind = "exit";
  }

  // Without types, a call may mean any function of its name that takes so many arguments.
  void link_calls() {
    for (const auto& [function, step, call] : calls_) {
      std::vector<uint32_t>& callees = functions_[function].steps[step].callees;
      for (const Overload& overload : overloads_[call.name]) {
        if (call.arguments >= overload.fewest && call.arguments <= overload.most &&
            std::ranges::count(callees, overload.function) == 0) {
          callees.push_back(overload.function);
        }
      }
    }
  }

  // Steps

  // A step with the kind and line of `statement`, and the tokens of `own`. The result is valid
  // until the next step is added.
  Step& emit(const SyntaxNode& statement, const SyntaxNode* own, Effects effects, Block& out) {
    for (const SyntaxNode* body : effects.bodies) {
      if (body->is("lambda_expression")) {
        out.push_back({Closures{{lower_lambda(*body)}}});
      } else {
        lower_statement(body, out);
      }
    }
    std::vector<Step>& steps = functions_[context_.function].steps;
    const auto index = static_cast<uint32_t>(steps.size());
    for (const Effects::Call& call : effects.calls) {
      calls_.push_back({context_.function, index, call});
    }
    out.push_back(
        {Run{index, !statement.is("break_statement", "continue_statement", "goto_statement")}});
    Step& step = steps.emplace_back();
    step.node = {std::string(statement.kind), {}, statement.line};
    if (own != nullptr) add_own_tokens(*own, step.node);
    step.accesses = std::move(effects.accesses);
    return step;
  }

  Step& add_step(const SyntaxNode& statement, const SyntaxNode* own, Block& out) {
    Effects effects;
    if (own != nullptr && own->is("declaration")) {
      expressions_.declare(*own, false, effects);
    } else {
      expressions_.evaluate(own, effects);
    }
    return emit(statement, own, std::move(effects), out);
  }

  // Of an if, a while or a switch, which in C++ may begin with a statement and be a declaration.
  Step& add_condition(const SyntaxNode& statement, Block& out) {
    const SyntaxNode* condition = statement.child("condition");
    if (condition != nullptr && condition->is("condition_clause")) {
      lower_statement(condition->child("initializer"), out);
      condition = condition->child("value");
    }
    return add_step(statement, condition, out);
  }

  Block lower_lambda(const SyntaxNode& lambda) {
    const Nesting nesting(depth_);
    const Scope scope(variables_);
    Context outer = std::exchange(context_, {context_.function, true});
    const SyntaxNode* declarator = lambda.child("declarator");
    Effects effects;
    define_parameters(declarator != nullptr ? declarator->child("parameters") : nullptr, effects);
    Block body;
    emit(lambda, declarator, std::move(effects), body);
    lower_statement(lambda.child("body"), body);
    context_ = std::move(outer);
    return body;
  }

  // Statements

  void lower_children(const SyntaxNode& parent, Block& out) {
    for (const SyntaxNode* child : parent.named_children()) {
      if (child->field.empty()) lower_statement(child, out);
    }
  }

  void lower_statement(const SyntaxNode* statement, Block& out) {
    if (statement == nullptr) return;
    const SyntaxNode& node = *statement;
    if (node.is("compound_statement")) return lower_block(node, out);
    const Nesting nesting(depth_);
    if (node.is("else_clause", "preproc_else", "attributed_statement", "init_statement", "ERROR")) {
      lower_children(node, out);
    } else if (node.is("if_statement")) {
      lower_if(node, out);
    } else if (is_conditional_directive(node)) {
      lower_directive(node, out);
    } else if (node.is("while_statement", "do_statement", "for_statement", "for_range_loop")) {
      lower_loop(node, out);
    } else if (node.is("switch_statement")) {
      lower_switch(node, out);
    } else if (node.is("case_statement")) {
      lower_case(node, out);
    } else if (node.is("labeled_statement")) {
      out.push_back({Label{label_named(node)}});
      lower_children(node, out);
    } else if (node.is("goto_statement", "break_statement", "continue_statement")) {
      emit(node, &node, {}, out);
      out.push_back({Jump{node.is("goto_statement")    ? label_named(node)
                          : node.is("break_statement") ? context_.break_to
                                                       : context_.continue_to}});
    } else if (node.is("return_statement", "co_return_statement")) {
      add_step(node, &node, out).returns_value =
          !context_.in_lambda && node.first_named_child() != nullptr;
      out.push_back({Jump{kReturnLabel}});
    } else if (node.is("throw_statement")) {
      add_step(node, &node, out);
      out.push_back({Throw{{"..."}}});
    } else if (node.is("try_statement")) {
      lower_try(node, out);
    } else if (node.is("function_definition")) {
      lower_definition(node);
    } else if (node.kind.ends_with("_specifier")) {
      lower_type(node);
    } else if (node.is("declaration") || (is_statement(node) && node.size > 2)) {
      if (const SyntaxNode* type = node.child("type")) lower_type(*type);
      add_step(node, &node, out);
      if (ends_program(node)) out.push_back({Jump{kReturnLabel}});
    }
  }

  // The braces of a statement's body are no level of their own. Those that stand alone are.
  void lower_block(const SyntaxNode& block, Block& out) {
    const Scope scope(variables_);
    for (const SyntaxNode* child : block.named_children()) {
      std::optional<Nesting> nesting;
      if (child->is("compound_statement")) nesting.emplace(depth_);
      lower_statement(child, out);
    }
  }

  static bool ends_program(const SyntaxNode& statement) {
    const SyntaxNode& call = (&statement)[1];
    const std::string_view name = unqualified_name(call.child("function"));
    return call.is("call_expression") && (name == "exit" || name == "abort") &&
           !call.child("function")->is("field_expression");
  }

  LabelId label_named(const SyntaxNode& statement) {
    const auto [entry, is_new] = context_.labels.try_emplace(text_of(statement.child("label")));
    if (is_new) entry->second = next_label_++;
    return entry->second;
  }

  void lower_if(const SyntaxNode& first, Block& out) {
    const Scope scope(variables_);
    If branch;
    const SyntaxNode* node = &first;
    while (node != nullptr && node->is("if_statement")) {
      If::Arm& arm = branch.arms.emplace_back();
      add_condition(*node, arm.test);
      lower_statement(node->child("consequence"), arm.body);
      node = node->child("alternative");
      if (node != nullptr) node = node->first_named_child();
    }
    lower_statement(node, branch.otherwise);
    out.push_back({std::move(branch)});
  }

  // Any branch may be the one that is compiled.
  void lower_directive(const SyntaxNode& first, Block& out) {
    If branch;
    const SyntaxNode* node = &first;
    for (; node != nullptr && is_conditional_directive(*node); node = node->child("alternative")) {
      If::Arm& arm = branch.arms.emplace_back();
      emit(*node, node->first_named_child(), {}, arm.test);
      lower_children(*node, arm.body);
    }
    lower_statement(node, branch.otherwise);
    out.push_back({std::move(branch)});
  }

  void lower_loop(const SyntaxNode& node, Block& out) {
    const Scope scope(variables_);
    const auto lower_clause = [&](std::string_view field, Block& block) {
      const SyntaxNode* clause = node.child(field);
      if (clause == nullptr) return;
      if (clause->is("declaration", "init_statement")) return lower_statement(clause, block);
      add_step(*clause, clause, block).node.kind = "expression_statement";
    };
    const auto lower_body = [&](Block& block) {
      const LabelId end = next_label_++, next_round = next_label_++;
      const LabelId outer_end = std::exchange(context_.break_to, end);
      const LabelId outer_round = std::exchange(context_.continue_to, next_round);
      lower_statement(node.child("body"), block);
      context_.break_to = outer_end;
      context_.continue_to = outer_round;
      block.push_back({Label{next_round}});
      return end;
    };

    const SyntaxNode* condition = node.child("condition");
    Loop loop;
    loop.endless = !node.is("for_range_loop") && is_always_true(condition);
    LabelId end = 0;
    if (node.is("do_statement")) {
      end = lower_body(loop.test);
      Step& test = add_step(node, condition, loop.test);
      if (condition != nullptr) test.node.line = condition->line;
    } else {
      lower_clause("initializer", out);
      if (node.is("for_range_loop")) {
        add_range_step(node, loop.test);
      } else if (node.is("while_statement") && (&node)[1].text.empty()) {
        add_macro_step(node, loop.test);
      } else {
        add_condition(node, loop.test);
      }
      end = lower_body(loop.rest);
      lower_clause("update", loop.rest);
    }
    out.push_back({std::move(loop)});
    out.push_back({Label{end}});
  }

  // A macro that stands for a loop most often sets its first argument, as in `FOR_EACH(x, list)`.
  void add_macro_step(const SyntaxNode& loop, Block& out) {
    Step& step = add_condition(loop, out);
    const SyntaxNode* condition = loop.child("condition");
    if (condition == nullptr) return;
    const auto list = std::ranges::find(condition->subtree(), "argument_list", &SyntaxNode::kind);
    const SyntaxNode* first =
        list != condition->subtree().end() ? list->first_named_child() : nullptr;
    if (first != nullptr && first->is("identifier")) {
      step.accesses.push_back({{variables_.find(first->text)}, Access::Mode::may_write});
    }
  }

  void add_range_step(const SyntaxNode& loop, Block& out) {
    Effects effects;
    expressions_.evaluate(loop.child("right"), effects);
    expressions_.declare(loop, true, effects);
    Node& node = emit(loop, nullptr, std::move(effects), out).node;
    for (const SyntaxNode* part : loop.named_children()) {
      if (part->field != "body" && part->field != "initializer") add_own_tokens(*part, node);
    }
  }

  // A case may stand anywhere in the body, even inside a loop, so each is a label to jump to.
  void lower_switch(const SyntaxNode& node, Block& out) {
    const Scope scope(variables_);
    add_condition(node, out);
    Cases cases{std::get<Run>(out.back().form).step};
    const LabelId end = next_label_++;
    Cases* const outer_cases = std::exchange(context_.cases, &cases);
    const LabelId outer_end = std::exchange(context_.break_to, end);
    Block body;
    lower_statement(node.child("body"), body);
    context_.cases = outer_cases;
    context_.break_to = outer_end;

    If dispatch{{}, {{Jump{cases.otherwise.value_or(end)}}}};
    for (const LabelId label : cases.labels) dispatch.arms.push_back({{}, {{Jump{label}}}});
    out.push_back({std::move(dispatch)});
    std::ranges::move(body, std::back_inserter(out));
    out.push_back({Label{end}});
  }

  void lower_case(const SyntaxNode& node, Block& out) {
    if (Cases* const cases = context_.cases) {
      const LabelId label = next_label_++;
      out.push_back({Label{label}});
      if (const SyntaxNode* value = node.child("value")) {
        cases->labels.push_back(label);
        add_own_tokens(*value, functions_[context_.function].steps[cases->selector].node);
      } else {
        cases->otherwise = label;
      }
    }
    lower_children(node, out);
  }

  void lower_try(const SyntaxNode& node, Block& out) {
    Try attempt;
    // Through this step, the handlers see the values from before the first statement.
    emit(node, nullptr, {}, attempt.body);
    lower_statement(node.child("body"), attempt.body);
    for (const SyntaxNode* clause : node.named_children()) {
      if (!clause->is("catch_clause")) continue;
      const Scope scope(variables_);
      const SyntaxNode* parameters = clause->child("parameters");
      Try::Handler& handler = attempt.handlers.emplace_back();
      Effects effects;
      if (define_parameters(parameters, effects).most == SIZE_MAX) handler.types = {"..."};
      emit(*clause, parameters, std::move(effects), handler.body);
      lower_statement(clause->child("body"), handler.body);
    }
    out.push_back({std::move(attempt)});
  }

  Variables variables_;
  Expressions expressions_{variables_};
  std::vector<Function> functions_;
  std::unordered_map<std::string_view, std::vector<Overload>> overloads_;
  std::vector<PlacedCall> calls_;
  Context context_;
  LabelId next_label_ = kReturnLabel + 1;
  size_t depth_ = 0;
};

}  // namespace

std::vector<Function> lower(const SyntaxNode& root) {
  return Lowering().lower(root);
}

}  // namespace magnet::c
