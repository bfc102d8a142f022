#include "graphs/java/lowering.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "graphs/java/expressions.h"
#include "graphs/java/names.h"
#include "graphs/oversized.h"

namespace magnet::java {
namespace {

using Mode = Access::Mode;
using Scope = Variables::Scope;

bool declares_class(const SyntaxNode& node) {
  return node.kind == "class_declaration" || node.kind == "interface_declaration" ||
         node.kind == "enum_declaration" || node.kind == "record_declaration" ||
         node.kind == "annotation_type_declaration";
}

bool declares_method(const SyntaxNode& node) {
  return node.kind == "method_declaration" || node.kind.ends_with("constructor_declaration");
}

bool declares_fields(const SyntaxNode& node) {
  return node.kind == "field_declaration" || node.kind == "constant_declaration";
}

bool is_statement(const SyntaxNode& node) {
  return node.kind.ends_with("_statement") || node.kind == "block" ||
         node.kind == "local_variable_declaration" || node.kind == "switch_expression";
}

bool is_loop(const SyntaxNode& node) {
  return node.kind == "for_statement" || node.kind == "enhanced_for_statement" ||
         node.kind == "while_statement" || node.kind == "do_statement";
}

bool is_always_true(const SyntaxNode* condition) {
  return condition == nullptr || std::ranges::all_of(condition->subtree(), [](const auto& part) {
           return !part.is_token() || part.kind == "true";
         });
}

bool ends_abruptly(const Block& block) {
  if (block.empty()) return false;
  const auto& last = block.back().form;
  if (const If* branch = std::get_if<If>(&last)) {
    return ends_abruptly(branch->otherwise) &&
           std::ranges::all_of(branch->arms, ends_abruptly, &If::Arm::body);
  }
  // A loop or a switch that a break leaves is followed by that break's label, so it is not last.
  if (const Loop* loop = std::get_if<Loop>(&last)) return loop->endless;
  if (const Switch* choice = std::get_if<Switch>(&last)) {
    return choice->exhaustive && !choice->cases.empty() && ends_abruptly(choice->cases.back().body);
  }
  if (const Try* attempt = std::get_if<Try>(&last)) {
    return ends_abruptly(attempt->cleanup) ||
           (ends_abruptly(attempt->body) &&
            std::ranges::all_of(attempt->handlers, ends_abruptly, &Try::Handler::body));
  }
  return std::holds_alternative<Jump>(last) || std::holds_alternative<Throw>(last);
}

// The declared type, or for `var x = new T()` the one that it stands for.
const SyntaxNode* declared_type(const SyntaxNode& declaration, const SyntaxNode* value) {
  const SyntaxNode* type = declaration.child("type");
  return type != nullptr && type->text == "var" && value != nullptr ? value->child("type") : type;
}

// The supertypes that the text of a throw statement gives away.
Throw thrown_by(const SyntaxNode& statement) {
  Throw thrown{{"Throwable"}};
  if (const SyntaxNode* creation = statement.child_of_kind("object_creation_expression")) {
    thrown.types.push_back(simple_type_name(creation->child("type")));
    if (thrown.types.back().ends_with("Exception")) thrown.types.emplace_back("Exception");
  }
  return thrown;
}

class Lowering final : Expressions::Host {
 public:
  explicit Lowering(bool with_code) : operations_(variables_, with_code) {}

  std::vector<Function> lower(const SyntaxNode& root) {
    lower_top_level(root);
    for (const auto& [function, step, call] : calls_) {
      std::vector<uint32_t>& callees = functions_[function].steps[step].callees;
      std::ranges::copy(classes_.resolve(call), std::back_inserter(callees));
    }
    for (Function& function : functions_) {
      for (Step& step : function.steps) {
        std::ranges::sort(step.callees);
        step.callees.erase(std::ranges::unique(step.callees).begin(), step.callees.end());
      }
    }
    return std::move(functions_);
  }

 private:
  // A statement that break, continue or yield can name.
  struct JumpTarget {
    enum class Kind : uint8_t { labelled, loop, switch_statement, switch_value };

    Kind kind;
    LabelId end;
    LabelId next_round = 0;  // of a loop, or of the loop that a label names
    std::string_view name = {};
    uint32_t result = 0;  // the variable that carries a switch's value
    bool left = false;    // some jump goes to `end`
  };

  struct Context {
    uint32_t function = 0;
    std::vector<JumpTarget> targets;
    bool in_lambda = false;
  };

  struct PlacedCall {
    uint32_t function;
    uint32_t step;
    Classes::Call call;
  };

  // Classes and functions

  uint32_t current_class() const override { return class_; }

  void lower_top_level(const SyntaxNode& root) {
    std::vector<const SyntaxNode*> members = members_of(root);
    // Beside methods, what parses as a local variable is a field.
    if (std::ranges::any_of(members, [](auto* member) { return declares_method(*member); })) {
      return lower_members(members);
    }
    const auto statements =
        std::ranges::stable_partition(members, [](auto* member) { return !is_statement(*member); });
    if (!statements.empty()) {
      lower_function("<statements>", root, {}, [&](Block& body) {
        for (const SyntaxNode* statement : statements) lower_statement(statement, body);
      });
    }
    lower_members({members.begin(), statements.begin()});
  }

  // Looks through the nodes that only group members, the parser's error nodes among them.
  static std::vector<const SyntaxNode*> members_of(const SyntaxNode& body) {
    std::vector<const SyntaxNode*> members;
    for (const SyntaxNode* node = &body + 1; node != body.end();) {
      const bool groups = node->kind == "ERROR" || node->kind == "enum_body_declarations";
      if (!groups && node->named()) members.push_back(node);
      node = groups ? node + 1 : node->end();
    }
    return members;
  }

  // Takes a declaration, or an expression or enum constant that has a class body.
  void lower_class(const SyntaxNode& node) {
    const Nesting nesting(depth_);
    const Scope scope(variables_);
    const SyntaxNode* body = node.child("body");
    if (body == nullptr) body = node.child_of_kind("class_body");
    if (body == nullptr) return;
    const bool named = declares_class(node) && node.child("name") != nullptr;
    const uint32_t outer = class_;
    class_ = classes_.add_class(named ? node.child("name")->text : "",
                                simple_type_name(node.child(named ? "superclass" : "type")), outer);
    const SyntaxNode* outer_components = std::exchange(components_, node.child("parameters"));
    if (components_ != nullptr) {
      for (const SyntaxNode* component : components_->named_children()) declare_fields(*component);
    }
    lower_members(members_of(*body));
    components_ = outer_components;
    class_ = outer;
  }

  void declare_fields(const SyntaxNode& declaration) {
    const std::string_view type = simple_type_name(declaration.child("type"));
    for (const SyntaxNode* part : declaration.named_children()) {
      const SyntaxNode* name = part->field == "name" ? part : part->child("name");
      if (name != nullptr) variables_.declare_field(classes_.name_of(class_), name->text, type);
    }
  }

  void lower_members(const std::vector<const SyntaxNode*>& members) {
    const auto is_field = [](const SyntaxNode& member) {
      return declares_fields(member) || member.kind == "local_variable_declaration";
    };
    for (const SyntaxNode* member : members) {
      if (is_field(*member)) declare_fields(*member);
    }
    for (const SyntaxNode* member : members) {
      if (declares_class(*member)) {
        lower_class(*member);
      } else if (declares_method(*member)) {
        lower_method(*member);
      } else if (is_field(*member) || member->kind == "enum_constant") {
        lower_field(*member);
      } else if (member->kind == "static_initializer" || is_statement(*member)) {
        const bool is_static = !is_statement(*member);
        lower_function(is_static ? "<clinit>" : "<init>", *member, {}, [&](Block& body) {
          lower_statement(is_static ? member->child_of_kind("block") : member, body);
        });
      }
    }
  }

  void lower_method(const SyntaxNode& method) {
    const SyntaxNode* body = method.child("body");
    const SyntaxNode* name = method.child("name");
    if (body == nullptr || name == nullptr) return;
    const Scope scope(variables_);
    const uint32_t first_local = variables_.count();
    StepDraft entry;
    for (const SyntaxNode* part : method.named_children()) {
      if (part != body) add_own_tokens(*part, entry.step.node);
    }
    const SyntaxNode* parameters = method.child("parameters");
    if (parameters == nullptr) parameters = components_;  // a record's compact constructor
    define_parameters(parameters, entry);
    classes_.add_method(
        class_, method.kind == "method_declaration" ? name->text : Classes::kConstructor,
        {static_cast<uint32_t>(functions_.size()), variables_.count() - first_local,
         parameters != nullptr && parameters->child_of_kind("spread_parameter") != nullptr});
    lower_function(name->token(), method, std::move(entry.step),
                   [&](Block& out) { lower_statement(body, out); });
  }

  // An initial value is a function only if it holds statements: a lambda or a switch. So is one
  // in a local class that captures a variable.
  void lower_field(const SyntaxNode& field) {
    bool is_function = false;
    std::vector<const SyntaxNode*> anonymous_classes;
    for (const SyntaxNode* part = &field; part != field.end();) {
      is_function |= part->kind == "lambda_expression" || part->kind == "switch_expression";
      is_function |= part->kind == "identifier" && part->field != "field" &&
                     part->field != "name" && variables_.is_local(variables_.find(part->text));
      if (part->child_of_kind("class_body") != nullptr) anonymous_classes.push_back(part);
      part = part->kind == "class_body" ? part->end() : part + 1;
    }
    const SyntaxNode* declarator = field.child("declarator");
    const SyntaxNode* name = (declarator != nullptr ? *declarator : field).child("name");
    if (is_function && name != nullptr) {
      lower_function(name->token(), field, {}, [&](Block& body) { add_step(field, &field, body); });
    } else {
      for (const SyntaxNode* creation : anonymous_classes) lower_class(*creation);
    }
  }

  template <class LowerBody>
  void lower_function(std::string name, const SyntaxNode& syntax, Step entry,
                      LowerBody lower_body) {
    const Scope scope(variables_);
    const auto index = static_cast<uint32_t>(functions_.size());
    entry.node.kind = "entry";
    functions_.push_back({std::move(name), &syntax, {std::move(entry)}, {}});
    Context outer = std::exchange(context_, {index, {}, false});
    Block body;
    lower_body(body);
    context_ = std::move(outer);
    functions_[index].body = std::move(body);
    functions_[index].steps.emplace_back().node.kind = "exit";
  }

  void define_parameters(const SyntaxNode* parameters, StepDraft& draft) {
    if (parameters == nullptr) return;
    if (parameters->role == Role::name) return expressions_.define(*parameters, nullptr, draft);
    for (const SyntaxNode* parameter : parameters->named_children()) {
      const SyntaxNode* declarator = parameter->child_of_kind("variable_declarator");
      const SyntaxNode* name =
          parameter->role == Role::name
              ? parameter
              : (declarator != nullptr ? declarator : parameter)->child("name");
      if (name != nullptr) expressions_.define(*name, parameter->child("type"), draft);
    }
  }

  // The methods are functions of their own. The step that makes the class reads the locals that
  // they capture, and their entries define them.
  void lower_local_class(const SyntaxNode& declaration, StepDraft& draft) override {
    const size_t first_function = functions_.size();
    const uint32_t first_inner = variables_.count();
    lower_class(declaration);
    for (Function& function : functions_ | std::views::drop(first_function)) {
      std::set<uint32_t> captured;
      for (const Step& step : function.steps) {
        for (const Access& access : step.accesses) {
          const uint32_t variable = access.place.variable;
          if (variable < first_inner && variables_.is_local(variable)) captured.insert(variable);
        }
      }
      for (const Access& defined : function.steps.front().accesses) {
        captured.erase(defined.place.variable);  // by a class in between
      }
      for (const uint32_t variable : captured) {
        function.steps.front().accesses.push_back({{variable}, Mode::write});
        draft.step.accesses.push_back({{variable}, Mode::read});
      }
    }
  }

  void lower_lambda(const SyntaxNode& lambda, StepDraft& draft) override {
    const Nesting nesting(depth_);
    const Scope scope(variables_);
    Context outer = std::exchange(context_, {context_.function, {}, true});
    Block body;
    StepDraft head = draft_of(lambda, lambda.child("parameters"));
    define_parameters(lambda.child("parameters"), head);
    emit(std::move(head), body);
    if (const SyntaxNode* code = lambda.child("body"); code != nullptr && code->kind == "block") {
      lower_statement(code, body);
    } else if (code != nullptr) {
      add_step(*code, code, body).node.kind = "expression_statement";
    }
    context_ = std::move(outer);
    if (draft.before.empty() || !std::holds_alternative<Closures>(draft.before.back().form)) {
      draft.before.push_back({Closures{}});
    }
    std::get<Closures>(draft.before.back().form).bodies.push_back(std::move(body));
  }

  // Steps

  // A step with the kind and line of `statement`, and the tokens of `own`.
  static StepDraft draft_of(const SyntaxNode& statement, const SyntaxNode* own) {
    StepDraft draft;
    draft.step.node.kind = statement.kind;
    draft.step.node.line = statement.line;
    if (own != nullptr) add_own_tokens(*own, draft.step.node);
    return draft;
  }

  // Pattern variables end with the expression, unless declare_bindings brings them back.
  void evaluate(const SyntaxNode* expression, StepDraft& draft) {
    const Scope scope(variables_);
    expressions_.evaluate(expression, draft);
  }

  // The result is valid until the next step is added.
  Step& emit(StepDraft&& draft, Block& out, bool may_throw = true) {
    std::vector<Step>& steps = functions_[context_.function].steps;
    const auto index = static_cast<uint32_t>(steps.size());
    for (const Classes::Call& call : draft.calls) {
      calls_.push_back({context_.function, index, call});
    }
    std::ranges::move(draft.before, std::back_inserter(out));
    out.push_back({Run{index, may_throw}});
    return steps.emplace_back(std::move(draft.step));
  }

  Step& add_step(const SyntaxNode& statement, const SyntaxNode* own, Block& out) {
    StepDraft draft = draft_of(statement, own);
    evaluate(own, draft);
    return emit(std::move(draft), out);
  }

  Step& add_test(const SyntaxNode& statement, const SyntaxNode* condition, Block& out) {
    Step& step = add_step(statement, condition, out);
    if (is_loop(statement) && is_always_true(condition)) step.code.clear();
    operations_.apply(statement.kind == "switch_expression" ? "switch" : "br", false, step.code);
    return step;
  }

  // Statements

  void lower_statement(const SyntaxNode* statement, Block& out) {
    if (statement == nullptr || !statement->named()) return;
    const SyntaxNode& node = *statement;
    const std::string_view kind = node.kind;
    if (kind == "block" || kind == "constructor_body") return lower_block(node, out);
    const Nesting nesting(depth_);
    if (kind == "local_variable_declaration") {
      lower_declaration(node, out);
    } else if (kind == "if_statement") {
      lower_if(node, out);
    } else if (is_loop(node)) {
      lower_loop(node, next_label_++, out);
    } else if (kind == "switch_expression") {
      lower_switch(node, std::nullopt, out);
    } else if (kind == "try_statement" || kind == "try_with_resources_statement") {
      lower_try(node, out);
    } else if (kind == "labeled_statement") {
      lower_labelled(node, out);
    } else if (kind == "break_statement" || kind == "continue_statement") {
      lower_break_or_continue(node, out);
    } else if (kind == "yield_statement") {
      lower_yield(node, out);
    } else if (kind == "return_statement") {
      add_step(node, &node, out).returns_value =
          !context_.in_lambda && !node.named_children().empty();
      out.push_back({Jump{kReturnLabel}});
    } else if (kind == "throw_statement") {
      add_step(node, &node, out);
      out.push_back({thrown_by(node)});
    } else if (kind == "assert_statement") {
      lower_assert(node, out);
    } else if (kind == "synchronized_statement") {
      Step& lock = add_step(node, node.child_of_kind("parenthesized_expression"), out);
      operations_.apply("monitor", false, lock.code);
      lower_statement(node.child("body"), out);
    } else if (declares_class(node)) {
      StepDraft draft = draft_of(node, &node);
      lower_local_class(node, draft);
      emit(std::move(draft), out);
    } else if (kind == "ERROR") {
      for (const SyntaxNode* part : members_of(node)) {
        if (is_statement(*part)) lower_statement(part, out);
      }
    } else if (node.size > 2 && (&node + 1)->kind == "switch_expression") {
      lower_statement(&node + 1, out);  // a switch statement with a stray semicolon
    } else {
      add_step(node, &node, out);
    }
  }

  // The braces of a statement's body are no level of their own. Those that stand alone are.
  void lower_block(const SyntaxNode& block, Block& out) {
    const Scope scope(variables_);
    for (const SyntaxNode* child : block.named_children()) {
      std::optional<Nesting> nesting;
      if (child->kind == "block") nesting.emplace(depth_);
      lower_statement(child, out);
    }
  }

  // Takes a local variable declaration or a resource.
  void lower_declaration(const SyntaxNode& node, Block& out) {
    StepDraft draft = draft_of(node, &node);
    for (const SyntaxNode* part : node.named_children()) {
      if (part->field != "declarator" && part->field != "name") continue;
      const SyntaxNode& declarator = part->field == "name" ? node : *part;
      const SyntaxNode* name = declarator.child("name");
      const SyntaxNode* value = declarator.child("value");
      if (name == nullptr) continue;
      const uint32_t variable = variables_.new_local(simple_type_name(declared_type(node, value)));
      variables_.declare(name->text, variable);
      operations_.declare(variable, *name, declared_type(node, value));
      if (value == nullptr) continue;
      evaluate(value, draft);
      draft.step.accesses.push_back({{variable}, Mode::write});
      operations_.assign(variable, draft.step.code);
    }
    emit(std::move(draft), out);
  }

  void lower_assert(const SyntaxNode& node, Block& out) {
    // Assertions can be switched off, so their side effects are not certain.
    for (Access& access : add_step(node, &node, out).accesses) {
      if (access.mode == Mode::write) access.mode = Mode::may_write;
    }
    If failure;
    failure.arms.emplace_back().body.push_back({Throw{{"AssertionError", "Error", "Throwable"}}});
    out.push_back({std::move(failure)});
  }

  // Lowers a statement that runs only if `condition` came out as `outcome`.
  void lower_branch(const SyntaxNode* statement, const SyntaxNode* condition, bool outcome,
                    Block& out) {
    const Scope scope(variables_);
    expressions_.declare_bindings(condition, outcome);
    lower_statement(statement, out);
  }

  void lower_if(const SyntaxNode& first, Block& out) {
    If branch;
    {
      const Scope scope(variables_);
      const SyntaxNode* node = &first;
      for (; node != nullptr && node->kind == "if_statement"; node = node->child("alternative")) {
        const SyntaxNode* condition = node->child("condition");
        If::Arm& arm = branch.arms.emplace_back();
        add_test(*node, condition, arm.test);
        lower_branch(node->child("consequence"), condition, true, arm.body);
        expressions_.declare_bindings(condition, false);
      }
      lower_statement(node, branch.otherwise);
    }
    // A pattern variable outlives the statement if the other branch cannot get past it.
    if (ends_abruptly(branch.arms.front().body)) {
      expressions_.declare_bindings(first.child("condition"), false);
    } else if (ends_abruptly(branch.otherwise) &&
               std::ranges::all_of(std::span(branch.arms).subspan(1), ends_abruptly,
                                   &If::Arm::body)) {
      expressions_.declare_bindings(first.child("condition"), true);
    }
    out.push_back({std::move(branch)});
  }

  void lower_loop(const SyntaxNode& node, LabelId next_round, Block& out) {
    const SyntaxNode* condition = node.child("condition");
    Loop loop;
    loop.endless = node.kind != "enhanced_for_statement" && is_always_true(condition);
    context_.targets.push_back({JumpTarget::Kind::loop, next_label_++, next_round});
    {
      const Scope scope(variables_);
      if (node.kind == "do_statement") {
        lower_statement(node.child("body"), loop.test);
        continue_here(loop.test);
        Step& test = add_test(node, condition, loop.test);
        if (condition != nullptr) test.node.line = condition->line;
      } else {
        lower_for_clauses(node, "init", out);
        lower_loop_test(node, loop.test);
        expressions_.declare_bindings(condition, true);
        lower_statement(node.child("body"), loop.rest);
        continue_here(loop.rest);
        lower_for_clauses(node, "update", loop.rest);
      }
    }
    out.push_back({std::move(loop)});
    if (!context_.targets.back().left) expressions_.declare_bindings(condition, false);
    end_target(out);
  }

  void lower_loop_test(const SyntaxNode& loop, Block& out) {
    const SyntaxNode* name = loop.child("name");
    if (name == nullptr) {
      add_test(loop, loop.child("condition"), out);
      return;
    }
    StepDraft draft = draft_of(loop, nullptr);
    for (const SyntaxNode* part : loop.named_children()) {
      if (part->field != "body") add_own_tokens(*part, draft.step.node);
    }
    evaluate(loop.child("value"), draft);
    operations_.apply("next", true, draft.step.code);
    expressions_.define(*name, loop.child("type"), draft, /*is_input=*/false);
    operations_.apply("br", false, draft.step.code);
    emit(std::move(draft), out);
  }

  void lower_for_clauses(const SyntaxNode& loop, std::string_view field, Block& out) {
    for (const SyntaxNode* part : loop.named_children()) {
      if (part->field != field) continue;
      if (part->kind == "local_variable_declaration") {
        lower_declaration(*part, out);
      } else {
        add_step(*part, part, out).node.kind = "expression_statement";
      }
    }
  }

  void lower_labelled(const SyntaxNode& node, Block& out) {
    const SyntaxNode* statement = &node;
    const LabelId next_round = next_label_++;
    const size_t outer_targets = context_.targets.size();
    while (statement != nullptr && statement->kind == "labeled_statement") {
      if (context_.targets.size() > kMaxNesting) throw Oversized(kMaxNesting, "levels of nesting");
      const std::vector<const SyntaxNode*> parts = statement->named_children();
      context_.targets.push_back(
          {JumpTarget::Kind::labelled, next_label_++, next_round, (statement + 1)->text});
      statement = parts.size() > 1 ? parts.back() : nullptr;
    }
    if (statement != nullptr && is_loop(*statement)) {
      lower_loop(*statement, next_round, out);
    } else {
      lower_statement(statement, out);
    }
    while (context_.targets.size() > outer_targets) end_target(out);
  }

  template <class Matches>
  JumpTarget* innermost_target(Matches matches) {
    const auto found = std::find_if(context_.targets.rbegin(), context_.targets.rend(), matches);
    return found == context_.targets.rend() ? nullptr : &*found;
  }

  // A jump with nowhere to go, as in a piece cut from a loop, leaves the function.
  static void leave(JumpTarget* target, Block& out) {
    if (target != nullptr) target->left = true;
    out.push_back({Jump{target != nullptr ? target->end : kReturnLabel}});
  }

  void continue_here(Block& out) {
    const LabelId label = context_.targets.back().next_round;
    if (continued_.contains(label)) out.push_back({Label{label}});
  }

  void end_target(Block& out) {
    if (context_.targets.back().left) out.push_back({Label{context_.targets.back().end}});
    context_.targets.pop_back();
  }

  void lower_break_or_continue(const SyntaxNode& node, Block& out) {
    emit(draft_of(node, &node), out, false);
    const bool breaks = node.kind == "break_statement";
    const SyntaxNode* name = node.child_of_kind("identifier");
    JumpTarget* found = innermost_target([&](const JumpTarget& target) {
      if (name != nullptr) return target.name == name->text;
      return target.kind == JumpTarget::Kind::loop ||
             (breaks && target.kind == JumpTarget::Kind::switch_statement);
    });
    if (breaks || found == nullptr) return leave(found, out);
    continued_.insert(found->next_round);
    out.push_back({Jump{found->next_round}});
  }

  // Takes a yield statement, or the expression of a rule in a switch expression.
  void lower_yield(const SyntaxNode& node, Block& out) {
    Step& step = add_step(node, &node, out);
    step.node.kind = "yield_statement";
    JumpTarget* found = innermost_target(
        [](const JumpTarget& target) { return target.kind == JumpTarget::Kind::switch_value; });
    if (found != nullptr) {
      step.accesses.push_back({{found->result}, Mode::write});
      operations_.assign(found->result, step.code);
    }
    leave(found, out);
  }

  void lower_switch_value(const SyntaxNode& choice, bool conditional, StepDraft& draft) override {
    const Nesting nesting(depth_);
    const uint32_t result = variables_.new_local();
    if (conditional) {
      If skippable;
      lower_switch(choice, result, skippable.arms.emplace_back().body);
      draft.before.push_back({std::move(skippable)});
    } else {
      lower_switch(choice, result, draft.before);
    }
    draft.step.accesses.push_back({{result}, Mode::read});
    operations_.note(choice, result);
  }

  void lower_switch(const SyntaxNode& node, std::optional<uint32_t> result, Block& out) {
    add_test(node, node.child("condition"), out).node.kind =
        result ? "switch_expression" : "switch_statement";
    const uint32_t selector = std::get<Run>(out.back().form).step;
    const SyntaxNode* body = node.child("body");
    if (body == nullptr) return;
    // Pattern variables take their values from the selector, through this variable.
    const uint32_t selected = variables_.new_local();
    step_at(selector).accesses.push_back({{selected}, Mode::write});

    const Scope scope(variables_);
    context_.targets.push_back(
        {.kind = result ? JumpTarget::Kind::switch_value : JumpTarget::Kind::switch_statement,
         .end = next_label_++,
         .result = result.value_or(0)});
    Switch choice{{}, result.has_value()};
    for (const SyntaxNode* group : body->named_children()) {
      const bool is_rule = group->kind == "switch_rule";
      std::optional<Scope> pattern_scope;  // plain groups share their declarations
      for (const SyntaxNode* part : group->named_children()) {
        if (part->kind == "switch_label") {
          if (!pattern_scope && part->child_of_kind("pattern") != nullptr) {
            pattern_scope.emplace(variables_);
          }
          lower_case_label(*part, selector, selected, choice);
        } else if (choice.cases.empty()) {
          continue;
        } else if (is_rule && result && part->kind == "expression_statement") {
          lower_yield(*part, choice.cases.back().body);
        } else {
          lower_statement(part, choice.cases.back().body);
        }
      }
      if (is_rule && !choice.cases.empty()) {
        leave(&context_.targets.back(), choice.cases.back().body);
      }
    }
    out.push_back({std::move(choice)});
    end_target(out);
  }

  // Constants are tokens of the selector's step. A pattern is a step of its own.
  void lower_case_label(const SyntaxNode& label, uint32_t selector, uint32_t selected,
                        Switch& choice) {
    const bool has_pattern = label.child_of_kind("pattern") != nullptr;
    const SyntaxNode* guard = label.child_of_kind("guard");
    // The compiler demands that a switch with patterns or null covers every value.
    choice.exhaustive |= has_pattern || label.child_of_kind("null_literal") != nullptr ||
                         label.child_of_kind("default") != nullptr;
    Switch::Case& option = choice.cases.emplace_back();
    if (!has_pattern && guard == nullptr) return add_own_tokens(label, step_at(selector).node);
    StepDraft draft = draft_of(label, &label);
    draft.step.accesses.push_back({{selected}, Mode::read});
    expressions_.evaluate(&label, draft);
    emit(std::move(draft), option.pattern);
    option.guarded = guard != nullptr;
  }

  Step& step_at(uint32_t index) { return functions_[context_.function].steps[index]; }

  void lower_try(const SyntaxNode& node, Block& out) {
    Try attempt;
    {
      const Scope scope(variables_);
      // Through this step, the handlers see the values from before the first statement.
      emit(draft_of(node, nullptr), attempt.body);
      if (const SyntaxNode* resources = node.child("resources")) {
        for (const SyntaxNode* resource : resources->named_children()) {
          if (resource->child("name") != nullptr) {
            lower_declaration(*resource, attempt.body);
          } else {
            add_step(*resource, resource, attempt.body);
          }
        }
      }
      lower_statement(node.child("body"), attempt.body);
    }
    for (const SyntaxNode* clause : node.named_children()) {
      if (clause->kind == "catch_clause") {
        lower_catch(*clause, attempt.handlers.emplace_back());
      } else if (clause->kind == "finally_clause") {
        lower_statement(clause->child_of_kind("block"), attempt.cleanup);
      }
    }
    out.push_back({std::move(attempt)});
  }

  void lower_catch(const SyntaxNode& clause, Try::Handler& handler) {
    const Scope scope(variables_);
    const SyntaxNode* parameter = clause.child_of_kind("catch_formal_parameter");
    StepDraft draft = draft_of(clause, parameter);
    if (parameter != nullptr) {
      const SyntaxNode* types = parameter->child_of_kind("catch_type");
      if (types != nullptr) {
        std::ranges::transform(types->named_children(), std::back_inserter(handler.types),
                               simple_type_name);
      }
      if (const SyntaxNode* name = parameter->child("name")) {
        expressions_.define(*name, types, draft);
      }
    }
    emit(std::move(draft), handler.body);
    lower_statement(clause.child("body"), handler.body);
  }

  Variables variables_;
  Classes classes_;
  Operations operations_;
  Expressions expressions_{*this, variables_, classes_, operations_};
  std::vector<Function> functions_;
  std::vector<PlacedCall> calls_;
  Context context_;
  uint32_t class_ = Classes::kTopLevel;
  const SyntaxNode* components_ = nullptr;  // of the record being lowered
  LabelId next_label_ = kReturnLabel + 1;
  std::set<LabelId> continued_;
  size_t depth_ = 0;
};

}  // namespace

std::vector<Function> lower(const SyntaxNode& root, bool with_code) {
  return Lowering(with_code).lower(root);
}

}  // namespace magnet::java
