#include "graphs/python/lowering.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "graphs/oversized.h"
#include "graphs/python/expressions.h"

namespace magnet::python {
namespace {

constexpr std::string_view kAnyException = "BaseException";

// The classes that the text of a raise statement gives away.
Throw raised_by(const SyntaxNode& statement) {
  const std::string_view name = last_name(statement.first_named_child());
  Throw raised{{kAnyException}};
  if (!name.empty()) raised.types.push_back(name);
  if (name.ends_with("Error") || name.ends_with("Exception"))
    raised.types.emplace_back("Exception");
  return raised;
}

std::vector<std::string_view> caught_by(const SyntaxNode& clause) {
  const SyntaxNode* value = clause.child("value");
  if (value == nullptr) return {kAnyException};
  if (value->is("as_pattern")) value = value->first_named_child();
  std::vector<std::string_view> types;
  for (const SyntaxNode* type : targets_of(value)) types.push_back(last_name(type));
  return types;
}

bool ends_program(const SyntaxNode& statement) {
  const SyntaxNode* call = statement.child_of_kind("call");
  if (!statement.is("expression_statement") || call == nullptr) return false;
  const std::string_view function = text_of(call->child("function"));
  return function == "exit" || function == "quit" || function == "sys.exit";
}

// Whether the patterns of a case clause match any value.
bool is_irrefutable(const SyntaxNode& clause) {
  const SyntaxNode* pattern = clause.first_named_child();
  return pattern != nullptr && clause.child_of_kind(",") == nullptr &&
         std::ranges::all_of(pattern->subtree(), [](const SyntaxNode& part) {
           return part.is("case_pattern", "as_pattern", "dotted_name", "identifier", "_", "as");
         });
}

class Lowering {
 public:
  std::vector<Function> lower(const SyntaxNode& root) && {
    const uint32_t top_level = program_.add_function(kTopLevelName, root);
    const Scopes::Entered scope(scopes_, root, top_level);
    Block body;
    lower_block(&root, body);
    program_[top_level].body = std::move(body);
    if (top_level_runs_code_) {
      const auto nodes = copy_without(root, [](const SyntaxNode& node, const SyntaxNode& parent) {
        return node.is("block") && parent.is("function_definition");
      });
      program_[top_level].own_syntax = nodes;
      program_[top_level].syntax = nodes->data();
    }
    return std::move(program_).finish(top_level_runs_code_);
  }

 private:
  struct LoopLabels {
    LabelId next_round;
    LabelId end;
  };

  // Looks through the parser's error nodes.
  void lower_block(const SyntaxNode* block, Block& out) {
    for (const SyntaxNode* node = block; block != nullptr && node != block->end();) {
      const bool is_statement =
          node->kind.ends_with("_statement") || node->kind.ends_with("_definition");
      if (is_statement) lower_statement(*node, out);
      node = is_statement ? node->end() : node + 1;
    }
  }

  void lower_statement(const SyntaxNode& node, Block& out) {
    const Nesting nesting(depth_);
    if (node.kind.ends_with("_definition")) return lower_definition(node, out);
    top_level_runs_code_ |=
        scopes_.function() == 0 && !is_import(node) && !node.is("pass_statement");
    if (node.is("if_statement")) return lower_if(node, out);
    if (node.is("while_statement", "for_statement")) return lower_loop(node, out);
    if (node.is("try_statement")) return lower_try(node, out);
    if (node.is("with_statement")) return lower_with(node, out);
    if (node.is("match_statement")) return lower_match(node, out);
    lower_simple(node, out);
  }

  void add_step(const SyntaxNode& statement, const SyntaxNode* own, Block& out) {
    Draft draft = draft_of(statement, own);
    expressions_.evaluate(own, draft);
    program_.emit(std::move(draft), out);
  }

  void lower_simple(const SyntaxNode& node, Block& out) {
    Draft draft = draft_of(node, &node);
    const bool is_inert = node.is("pass_statement", "break_statement", "continue_statement",
                                  "global_statement", "nonlocal_statement");
    if (is_import(node)) {
      for (const SyntaxNode* name : imported_names(node)) expressions_.assign(name, true, draft);
    } else if (!is_inert) {
      expressions_.evaluate(&node, draft);
    }
    if (node.is("delete_statement")) expressions_.assign(node.first_named_child(), true, draft);
    if (node.is("return_statement")) draft.step.returns_value = node.first_named_child() != nullptr;
    program_.emit(std::move(draft), out, !is_inert);

    // A jump with nowhere to go, as in a piece cut from a loop, leaves the function.
    const LoopLabels loop = loop_.value_or(LoopLabels{kReturnLabel, kReturnLabel});
    if (node.is("break_statement")) out.push_back({Jump{loop.end}});
    if (node.is("continue_statement")) out.push_back({Jump{loop.next_round}});
    if (node.is("return_statement")) out.push_back({Jump{kReturnLabel}});
    if (node.is("raise_statement")) out.push_back({raised_by(node)});
    if (ends_program(node)) out.push_back({Throw{{"SystemExit", kAnyException}}});
    if (node.is("assert_statement")) {
      If failure;
      failure.arms.emplace_back().body.push_back(
          {Throw{{"AssertionError", "Exception", kAnyException}}});
      out.push_back({std::move(failure)});
    }
  }

  // Definitions

  // The step evaluates the decorators, the default values and the bases, and binds the name.
  void lower_definition(const SyntaxNode& whole, Block& out) {
    const SyntaxNode* node = whole.is("decorated_definition") ? whole.child("definition") : &whole;
    const SyntaxNode* name = node != nullptr ? node->child("name") : nullptr;
    if (name == nullptr) return;
    Draft draft = draft_of(*node, &whole);
    for (const SyntaxNode* part : whole.named_children()) {
      if (part->is("decorator")) expressions_.evaluate(part, draft);
    }
    expressions_.evaluate_defaults(node->child("parameters"), draft);
    expressions_.evaluate(node->child("superclasses"), draft);
    expressions_.assign(name, true, draft);
    Variable& bound = scopes_[scopes_.find(name->text)];
    if (node->is("class_definition")) {
      program_.emit(std::move(draft), out);
      return lower_class(*node, bound, out);
    }
    const uint32_t function = program_.add_function(name->token(), *node);
    program_[function].steps.front().node.tokens = draft.step.node.tokens;
    bound.functions.push_back(function);
    draft.defined.push_back(function);
    program_.emit(std::move(draft), out);
    lower_function(*node, function);
  }

  // Its body runs where it stands, with names of its own.
  void lower_class(const SyntaxNode& node, Variable& bound, Block& out) {
    std::vector<uint32_t> bases;
    if (const SyntaxNode* list = node.child("superclasses")) {
      for (const SyntaxNode* base : list->named_children()) {
        if (base->role == Role::name) bases.push_back(scopes_.find(base->text));
      }
    }
    const Scopes::Entered scope(scopes_, node, scopes_.function());
    bound.members = scopes_.current();
    for (const uint32_t base : bases) scopes_.add_base(base);
    lower_block(node.child("body"), out);
  }

  void lower_function(const SyntaxNode& node, uint32_t function) {
    const uint32_t siblings = scopes_.current();
    const Scopes::Entered scope(scopes_, node, function);
    const std::optional<LoopLabels> outer_loop = std::exchange(loop_, std::nullopt);
    Draft entry;
    for (const SyntaxNode* name : parameter_names(node.child("parameters"))) {
      expressions_.assign(name, true, entry);
      if (name->text == "self" || name->text == "cls") {
        scopes_[scopes_.find(name->text)].members = siblings;
      }
    }
    program_[function].steps.front().accesses = std::move(entry.step.accesses);
    Block body;
    lower_block(node.child("body"), body);
    program_[function].body = std::move(body);
    loop_ = outer_loop;
  }

  // Compound statements

  void lower_if(const SyntaxNode& node, Block& out) {
    If branch;
    const auto add_arm = [&](const SyntaxNode& clause) {
      If::Arm& arm = branch.arms.emplace_back();
      Draft test = draft_of(clause, clause.child("condition"));
      test.step.node.kind = node.kind;  // so that elif is as else and if
      expressions_.evaluate(clause.child("condition"), test);
      program_.emit(std::move(test), arm.test);
      lower_block(clause.child("consequence"), arm.body);
    };
    add_arm(node);
    for (const SyntaxNode* clause : node.named_children()) {
      if (clause->is("elif_clause")) add_arm(*clause);
      if (clause->is("else_clause", "ERROR")) lower_block(clause, branch.otherwise);
    }
    out.push_back({std::move(branch)});
  }

  void lower_loop(const SyntaxNode& node, Block& out) {
    const LoopLabels labels{next_label_, next_label_ + 1};
    next_label_ += 2;
    Loop loop;
    std::vector<uint32_t> copied;
    if (node.is("for_statement")) {
      Draft head = expressions_.start_loop(node, out);
      copied = bind_loop_variables(node.child("left"), head);
      program_.emit(std::move(head), loop.test);
    } else {
      const std::string_view condition = text_of(without_parentheses(node.child("condition")));
      loop.endless = condition == "True" || condition == "1";
      add_step(node, node.child("condition"), loop.test);
    }
    const std::optional<LoopLabels> outer = std::exchange(loop_, labels);
    lower_block(node.child("body"), loop.rest);
    loop.rest.push_back({Label{labels.next_round}});
    loop_ = outer;
    for (const uint32_t variable : copied) scopes_[variable].loop_copies.pop_back();
    out.push_back({std::move(loop)});
    lower_block(node.child("alternative"), out);
    out.push_back({Label{labels.end}});
  }

  // The head surely writes its variables on the way into the body, but on the way out they may keep
  // their old values. So the body gets copies of them. Returns those that have one.
  std::vector<uint32_t> bind_loop_variables(const SyntaxNode* left, Draft& head) {
    expressions_.assign(left, false, head);
    std::vector<uint32_t> copied;
    for (const SyntaxNode* target : targets_of(left)) {
      if (target->role != Role::name) continue;
      const uint32_t variable = scopes_.find(target->text);
      std::vector<uint32_t>& copies = scopes_[variable].loop_copies;
      if (copies.size() == kMaxNesting) continue;  // one name that is listed over and over
      copies.push_back(scopes_.new_variable());
      head.step.accesses.push_back({{copies.back()}, Access::Mode::write});
      copied.push_back(variable);
    }
    return copied;
  }

  void lower_try(const SyntaxNode& node, Block& out) {
    Try attempt;
    // Through this step, the handlers see the values from before the first statement.
    add_step(node, nullptr, attempt.body);
    for (const SyntaxNode* part : node.named_children()) {
      if (part->is("except_clause")) {
        lower_handler(*part, attempt.handlers.emplace_back());
      } else {
        lower_block(part, part->is("else_clause")      ? attempt.otherwise
                          : part->is("finally_clause") ? attempt.cleanup
                                                       : attempt.body);
      }
    }
    out.push_back({std::move(attempt)});
  }

  void lower_handler(const SyntaxNode& clause, Try::Handler& handler) {
    handler.types = caught_by(clause);
    Draft draft = draft_of(clause, &clause);
    for (const SyntaxNode* part : clause.named_children()) {
      if (part->field == "value") expressions_.evaluate(part, draft);
    }
    expressions_.assign(clause.child("alias"), true, draft);
    program_.emit(std::move(draft), handler.body);
    lower_block(clause.child_of_kind("block"), handler.body);
  }

  // Any manager may swallow an exception, but only contextlib's `suppress` is taken to.
  void lower_with(const SyntaxNode& node, Block& out) {
    const SyntaxNode* items = node.child_of_kind("with_clause");
    const bool suppresses =
        items != nullptr && std::ranges::any_of(items->named_children(), [](auto* item) {
          return last_name(item->child("value")) == "suppress";
        });
    Try attempt;
    Block& body = suppresses ? attempt.body : out;
    add_step(node, items, body);
    lower_block(node.child("body"), body);
    if (!suppresses) return;
    attempt.handlers.emplace_back();
    out.push_back({std::move(attempt)});
  }

  void lower_match(const SyntaxNode& node, Block& out) {
    // Captures take their values from the subject, through this variable.
    const uint32_t subject = scopes_.new_variable();
    Draft selector = draft_of(node, &node);
    for (const SyntaxNode* part : node.named_children()) {
      if (part->field == "subject") expressions_.evaluate(part, selector);
    }
    selector.step.accesses.push_back({{subject}, Access::Mode::write});
    program_.emit(std::move(selector), out);
    const SyntaxNode* cases = node.child("body");
    if (cases == nullptr) return;

    const LabelId end = next_label_++;
    Switch choice;
    for (const SyntaxNode* clause : cases->named_children()) {
      if (!clause->is("case_clause")) continue;
      Switch::Case& option = choice.cases.emplace_back();
      Draft draft = draft_of(*clause, clause);
      draft.step.accesses.push_back({{subject}, Access::Mode::read});
      const PatternNames names = pattern_names(*clause);
      for (const SyntaxNode* name : names.read) expressions_.evaluate(name, draft);
      for (const SyntaxNode* name : names.captured) expressions_.assign(name, true, draft);
      expressions_.evaluate(clause->child("guard"), draft);
      program_.emit(std::move(draft), option.pattern);
      option.guarded = clause->child("guard") != nullptr;
      choice.exhaustive |= !option.guarded && is_irrefutable(*clause);
      lower_block(clause->child("consequence"), option.body);
      option.body.push_back({Jump{end}});
    }
    out.push_back({std::move(choice)});
    out.push_back({Label{end}});
  }

  size_t depth_ = 0;
  Scopes scopes_;
  Program program_{scopes_};
  Expressions expressions_{scopes_, program_, depth_};
  std::optional<LoopLabels> loop_;  // the innermost of this function
  LabelId next_label_ = kReturnLabel + 1;
  bool top_level_runs_code_ = false;
};

}  // namespace

std::vector<Function> lower(const SyntaxNode& root) {
  return Lowering().lower(root);
}

}  // namespace magnet::python
