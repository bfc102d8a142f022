#include "graphs/java/expressions.h"

#include <algorithm>
#include <list>
#include <optional>
#include <utility>

namespace magnet::java {
namespace {

using Mode = Access::Mode;
using Receiver = Classes::Call::Receiver;

constexpr size_t kUsualTokens = 8;  // of a statement

// What a field access or an array access selects from; null for any other node.
const SyntaxNode* container_of(const SyntaxNode& node) {
  if (node.kind == "field_access") return without_parentheses(node.child("object"));
  if (node.kind == "array_access") return without_parentheses(node.child("array"));
  return nullptr;
}

// Whether `node` is `this`, `super` or `Outer.this`.
bool is_self(const SyntaxNode& node) {
  return node.kind == "this" || node.kind == "super" ||
         (node.kind == "field_access" && text_of(node.child("field")) == "this");
}

}  // namespace

std::string_view simple_type_name(const SyntaxNode* type) {
  while (type != nullptr && type->role != Role::name) {
    const std::vector<const SyntaxNode*> parts = type->named_children();
    if (parts.empty() || type->kind == "array_type") return {};
    type = type->kind == "generic_type" ? parts.front() : parts.back();
  }
  return text_of(type);
}

void add_own_tokens(const SyntaxNode& node, Node& out) {
  if (out.tokens.empty()) out.tokens.reserve(kUsualTokens);
  for (const SyntaxNode* part = &node; part != node.end();) {
    if (part->is_token() && !part->text.empty()) out.tokens.push_back(part->token());
    const bool nested = part->kind == "lambda_expression" || part->kind == "switch_expression" ||
                        (part->kind.ends_with("_body") && part->kind != "record_pattern_body");
    part = nested ? part->end() : part + 1;
  }
}

// Walks one expression in the order of evaluation. It keeps a stack of its own, because a chain of
// operators or calls nests as deep as it is long.
class Expressions::Evaluation {
 public:
  Evaluation(Expressions& owner, StepDraft& draft)
      : owner_(owner), variables_(owner.variables_), draft_(draft) {}

  void run(const SyntaxNode& root) {
    for (tasks_ = {{&root, Action::visit, false}}; !tasks_.empty();) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      conditional_ = task.conditional;
      const size_t waiting = tasks_.size();
      perform(task.action, *task.node);
      std::reverse(tasks_.begin() + waiting, tasks_.end());
    }
  }

 private:
  enum class Action : uint8_t {
    visit,
    locate,
    store,
    bind,
    open_scope,
    assume_true,
    assume_false,
    close_scope
  };

  struct Task {
    const SyntaxNode* node;
    Action action;
    bool conditional;  // under `&&`, `||` or `?:`, so that it may not run
  };

  // A name, or a chain of fields and subscripts.
  struct Path {
    std::optional<Place> place;  // none if it starts from a computed value
    int depth = 0;               // of selections from the variable
  };

  // Tasks run in the order in which one action adds them, before any older task.
  void then(Action action, const SyntaxNode* node, bool conditional = false) {
    if (node != nullptr) tasks_.push_back({node, action, conditional_ || conditional});
  }

  void perform(Action action, const SyntaxNode& node) {
    switch (action) {
      case Action::visit:
        return visit(node);
      case Action::locate:
        return read_path(node, false);
      case Action::store:
        return store(node);
      case Action::bind:
        return bind(node);
      case Action::open_scope:
        scopes_.emplace_back(variables_);
        return;
      case Action::assume_true:
      case Action::assume_false:
        scopes_.pop_back();
        scopes_.emplace_back(variables_);
        return owner_.declare_bindings(node.child("condition"), action == Action::assume_true);
      case Action::close_scope:
        return scopes_.pop_back();
    }
  }

  void visit(const SyntaxNode& node) {
    const std::string_view kind = node.kind;
    if (kind == "identifier" || kind == "field_access" || kind == "array_access") {
      read_path(node, true);
    } else if (node.size == 1 || kind == "modifiers" || kind.ends_with("annotation")) {
      return;
    } else if (kind == "assignment_expression") {
      const bool compound = text_of(node.child("operator")) != "=";
      then(compound ? Action::visit : Action::locate, node.child("left"));
      then(Action::visit, node.child("right"));
      then(Action::store, node.child("left"));
    } else if (kind == "update_expression") {
      then(Action::visit, node.first_named_child());
      then(Action::store, without_parentheses(node.first_named_child()));
    } else if (kind == "binary_expression") {
      const std::string_view operation = text_of(node.child("operator"));
      then(Action::visit, node.child("left"));
      then(Action::visit, node.child("right"), operation == "&&" || operation == "||");
    } else if (kind == "ternary_expression") {
      // Each arm sees only the pattern variables that its outcome of the condition binds.
      then(Action::open_scope, &node);
      then(Action::visit, node.child("condition"));
      then(Action::assume_true, &node);
      then(Action::visit, node.child("consequence"), true);
      then(Action::assume_false, &node);
      then(Action::visit, node.child("alternative"), true);
      then(Action::close_scope, &node);
    } else if (kind == "method_invocation") {
      call(node.child("object"), text_of(node.child("name")), node.child("arguments"));
      then(Action::visit, node.child("object"));
      then(Action::visit, node.child("arguments"));
    } else if (kind == "method_reference") {
      const std::string_view name = (node.end() - 1)->text;
      call(node.first_named_child(), name == "new" ? Classes::kConstructor : name, nullptr);
      then(Action::visit, node.first_named_child());
    } else if (kind == "object_creation_expression" || kind == "enum_constant") {
      create(node);
    } else if (kind == "explicit_constructor_invocation") {
      call(node.child("constructor"), Classes::kConstructor, node.child("arguments"));
      visit_children(node);
    } else if (kind == "instanceof_expression") {
      then(Action::visit, node.child("left"));
      then(Action::visit, node.child("pattern"));
      if (node.child("name") != nullptr) then(Action::bind, &node);
    } else if (kind == "type_pattern" || kind == "record_pattern_component") {
      bind(node);
    } else if (kind == "record_pattern") {
      then(Action::visit, node.child_of_kind("record_pattern_body"));
    } else if (kind == "lambda_expression") {
      owner_.host_.lower_lambda(node, draft_);
    } else if (kind == "switch_expression") {
      owner_.host_.lower_switch_value(node, conditional_, draft_);
    } else {
      visit_children(node);
    }
  }

  void visit_children(const SyntaxNode& node) {
    for (const SyntaxNode* child = &node + 1; child != node.end(); child = child->end()) {
      if (child->named() && child->field != "name" && child->kind != "class_body") {
        then(Action::visit, child);
      }
    }
  }

  void create(const SyntaxNode& node) {
    const SyntaxNode* type = node.child("type");
    add_call(type != nullptr ? Receiver::typed : Receiver::self, simple_type_name(type),
             Classes::kConstructor, node.child("arguments"));
    visit_children(node);
    if (node.child_of_kind("class_body") != nullptr) owner_.host_.lower_local_class(node, draft_);
  }

  void bind(const SyntaxNode& pattern) {
    const SyntaxNode& name = *(pattern.end() - 1);
    if (name.kind != "identifier") return;
    const SyntaxNode* type = pattern.child("right");
    owner_.define(name, type != nullptr ? type : pattern.first_named_child(), draft_);
    owner_.bindings_[&name] = draft_.step.accesses.back().place.variable;
  }

  // The variable that `node` names, if it does: `x`, `this.x` or `OwnClass.x`.
  std::optional<uint32_t> variable_at(const SyntaxNode& node) {
    if (node.kind == "identifier") {
      const uint32_t variable = variables_.find(node.text);
      if (variables_.is_local(variable)) owner_.operations_.note(node, variable);
      return variable;
    }
    const SyntaxNode* object = node.kind == "field_access" ? container_of(node) : nullptr;
    if (object == nullptr) return std::nullopt;
    const std::string_view field = text_of(node.child("field"));
    if (object->kind == "field_access" && is_self(*object)) {
      return variables_.find_field_of(text_of(object->child("object")), field);
    }
    if (is_self(*object) || object->text == owner_.classes_.name_of(owner_.host_.current_class())) {
      return variables_.find_field(field);
    }
    return std::nullopt;
  }

  Path follow(const SyntaxNode& start) {
    Path path;
    const SyntaxNode* selection = nullptr;
    for (const SyntaxNode* node = &start; node != nullptr; ++path.depth) {
      if (const std::optional<uint32_t> variable = variable_at(*node)) {
        path.place = Place{*variable, selection != nullptr ? member_of(*selection) : Place::kWhole};
        break;
      }
      selection = std::exchange(node, container_of(*node));
    }
    return path;
  }

  uint32_t member_of(const SyntaxNode& selection) {
    if (selection.kind == "array_access") return Place::kElements;
    auto& members = owner_.members_;
    return members.emplace(text_of(selection.child("field")), Place::kFirstField + members.size())
        .first->second;
  }

  // Reads what it takes to find the place that `start` selects and, if asked, its value.
  void read_path(const SyntaxNode& start, bool with_value) {
    const Path path = follow(start);
    if (path.place && (with_value || path.depth > 1)) {
      draft_.step.accesses.push_back({*path.place, Mode::read});
    } else if (path.place && path.depth == 1) {
      draft_.step.accesses.push_back({{path.place->variable, Place::kAddress}, Mode::read});
    }
    const size_t waiting = tasks_.size();
    const SyntaxNode* node = &start;
    for (; container_of(*node) != nullptr; node = container_of(*node)) {
      then(Action::visit, node->child("index"));
    }
    if (!path.place && node != &start) then(Action::visit, node);
    std::reverse(tasks_.begin() + waiting, tasks_.end());  // found from right to left
  }

  void store(const SyntaxNode& target) {
    const Path path = follow(target);
    if (!path.place) return;
    const bool replaces =
        !conditional_ && path.depth <= 1 && path.place->member != Place::kElements;
    draft_.step.accesses.push_back({*path.place, replaces ? Mode::write : Mode::may_write});
  }

  void call(const SyntaxNode* object, std::string_view name, const SyntaxNode* arguments) {
    object = without_parentheses(object);
    if (object == nullptr) return add_call(Receiver::implicit, {}, name, arguments);
    if (object->kind == "this") return add_call(Receiver::self, {}, name, arguments);
    if (object->kind == "super") return add_call(Receiver::parent, {}, name, arguments);
    std::string_view type = simple_type_name(object->child("type"));  // of `new` or a cast
    if (is_self(*object)) {
      type = text_of(object->child("object"));
    } else if (const std::optional<uint32_t> variable = variable_at(*object)) {
      type = variables_.type_of(*variable);
      if (type.empty() && !variables_.is_local(*variable)) type = object->text;  // a class
    }
    add_call(Receiver::typed, type, name, arguments);
  }

  void add_call(Receiver receiver, std::string_view type, std::string_view name,
                const SyntaxNode* arguments) {
    std::optional<size_t> count;
    if (arguments != nullptr) count = arguments->named_children().size();
    draft_.calls.push_back({owner_.host_.current_class(), receiver, type, name, count});
  }

  Expressions& owner_;
  Variables& variables_;
  StepDraft& draft_;
  std::vector<Task> tasks_;
  std::list<Variables::Scope> scopes_;
  bool conditional_ = false;
};

void Expressions::evaluate(const SyntaxNode* node, StepDraft& draft) {
  if (node == nullptr) return;
  Evaluation(*this, draft).run(*node);
  operations_.translate(*node, draft.step.code);
}

void Expressions::define(const SyntaxNode& name, const SyntaxNode* type, StepDraft& draft,
                         bool is_input) {
  const uint32_t variable = variables_.new_local(simple_type_name(type));
  variables_.declare(name.text, variable);
  draft.step.accesses.push_back({{variable}, Mode::write});
  operations_.declare(variable, name, type);
  if (is_input) operations_.input(draft.step.code);
  operations_.assign(variable, draft.step.code);
}

void Expressions::declare_bindings(const SyntaxNode* condition, bool outcome) {
  if (bindings_.empty()) return;
  for (std::vector pending{std::pair(condition, outcome)}; !pending.empty();) {
    const SyntaxNode* node = without_parentheses(pending.back().first);
    const bool holds = pending.back().second;
    pending.pop_back();
    if (node == nullptr) continue;
    const std::string_view operation = text_of(node->child("operator"));
    if (operation == "!") {
      pending.emplace_back(node->child("operand"), !holds);
    } else if (operation == (holds ? "&&" : "||")) {
      pending.emplace_back(node->child("left"), holds);
      pending.emplace_back(node->child("right"), holds);
    } else if (holds && node->kind == "instanceof_expression") {
      for (const SyntaxNode* part = (node + 1)->end(); part != node->end(); ++part) {
        const auto bound = bindings_.find(part);
        if (bound != bindings_.end()) variables_.declare(part->text, bound->second);
      }
    }
  }
}

}  // namespace magnet::java
