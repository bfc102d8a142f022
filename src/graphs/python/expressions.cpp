#include "graphs/python/expressions.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>

#include "base/hash.h"
#include "graphs/oversized.h"

namespace magnet::python {
namespace {

// Those of the built-in containers and of `collections`.
bool changes_receiver(std::string_view method) {
  constexpr auto kMethods = std::to_array<std::string_view>(
      {"add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "insert", "pop",
       "popitem", "popleft", "remove", "reverse", "rotate", "setdefault", "sort", "update"});
  return std::ranges::binary_search(kMethods, method);
}

bool changes_first_argument(std::string_view function) {
  constexpr auto kFunctions = std::to_array<std::string_view>(
      {"heapify", "heappop", "heappush", "heappushpop", "heapreplace", "insort", "insort_left",
       "insort_right", "shuffle"});
  return std::ranges::binary_search(kFunctions, function);
}

uint32_t member_of(const SyntaxNode& link) {
  if (link.is("subscript")) return Place::kElements;
  return static_cast<uint32_t>(hash_bytes(text_of(link.child("attribute")))) | Place::kFirstField;
}

// A name or another expression, and the attributes and subscripts that follow it.
struct Path {
  explicit Path(const SyntaxNode* node) : base(node) {
    while (base != nullptr && base->is("attribute", "subscript")) {
      links.push_back(base);
      base = base->first_named_child();
    }
    std::ranges::reverse(links);
  }

  bool starts_at_name() const { return base != nullptr && base->role == Role::name; }

  const SyntaxNode* base;
  Nodes links;
};

}  // namespace

void add_tokens(const SyntaxNode& node, Node& out) {
  for (const SyntaxNode* part = &node; part != node.end();) {
    if (part->is_token() && !part->text.empty()) out.tokens.push_back(part->token());
    part = part->is("block", "lambda") || is_comprehension(*part) ? part->end() : part + 1;
  }
}

Draft draft_of(const SyntaxNode& statement, const SyntaxNode* own) {
  Draft draft;
  draft.step.node.kind = statement.kind;
  draft.step.node.line = statement.line;
  if (own != nullptr) add_tokens(*own, draft.step.node);
  return draft;
}

std::string_view last_name(const SyntaxNode* expression) {
  if (expression != nullptr && expression->is("call")) expression = expression->child("function");
  if (expression == nullptr) return {};
  if (expression->is("attribute")) return text_of(expression->child("attribute"));
  return expression->role == Role::name ? expression->text : std::string_view();
}

// Walks one expression in the order of evaluation. It keeps a stack of its own, because a chain of
// operators or calls nests as deep as it is long.
class Expressions::Evaluation {
 public:
  enum class Action : uint8_t { visit, store, access };

  Evaluation(Expressions& owner, Draft& draft)
      : owner_(owner), scopes_(owner.scopes_), draft_(draft) {}

  void run(const SyntaxNode* root, Action action, bool is_certain) {
    if (root != nullptr) tasks_.push_back({root, action, is_certain});
    while (!tasks_.empty()) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      is_certain_ = task.is_certain;
      const auto waiting = std::ssize(tasks_);
      if (task.action == Action::visit) visit(*task.node);
      if (task.action == Action::store) store(*task.node);
      if (task.action == Action::access) owner_.add_access(task.access, draft_);
      std::reverse(tasks_.begin() + waiting, tasks_.end());
    }
  }

 private:
  using Mode = Access::Mode;

  struct Task {
    const SyntaxNode* node;
    Action action;
    bool is_certain;
    Access access = {};
  };

  // Tasks run in the order in which they are added here, and before all older ones.
  void then(const SyntaxNode* node, Action action = Action::visit, bool is_certain = true) {
    if (node != nullptr) tasks_.push_back({node, action, is_certain && is_certain_});
  }

  void then_access(Place place, Mode mode) {
    if (mode == Mode::write && !is_certain_) mode = Mode::may_write;
    tasks_.push_back({nullptr, Action::access, is_certain_, {place, mode}});
  }

  void visit(const SyntaxNode& node) {
    if (node.is("identifier", "attribute", "subscript")) {
      const Path path(&node);
      if (path.starts_at_name()) then_access(place_of(path), Mode::read);
      visit_parts(path);
    } else if (node.is("call")) {
      visit_call(node);
    } else if (node.is("assignment")) {
      if (node.child("right") == nullptr) return;  // an annotation alone
      then(node.child("right"));
      then(node.child("left"), Action::store);
    } else if (node.is("augmented_assignment")) {
      then(node.child("left"));
      then(node.child("right"));
      then(node.child("left"), Action::store);
    } else if (node.is("named_expression")) {
      then(node.child("value"));
      then(node.child("name"), Action::store);
    } else if (node.is("as_pattern")) {
      then(node.first_named_child());
      then(node.child("alias"), Action::store);
    } else if (node.is("keyword_argument")) {
      then(node.child("value"));
    } else if (node.is("boolean_operator")) {
      then(node.child("left"));
      then(node.child("right"), Action::visit, false);
    } else if (node.is("lambda")) {
      owner_.lower_lambda(node, draft_);
    } else if (is_comprehension(node)) {
      owner_.lower_comprehension(node, is_certain_, draft_);
    } else {
      draft_.step.returns_value |= node.is("yield");
      Nodes parts = node.named_children();
      const bool chooses = node.is("conditional_expression") && parts.size() == 3;
      if (chooses) std::swap(parts[0], parts[1]);
      for (const SyntaxNode* part : parts) then(part, Action::visit, !chooses || part == parts[0]);
    }
  }

  Place place_of(const Path& path) {
    return {scopes_.find(path.base->text),
            path.links.empty() ? Place::kWhole : member_of(*path.links.front())};
  }

  // All of a path but the name that it starts at.
  void visit_parts(const Path& path) {
    if (!path.starts_at_name()) then(path.base);
    for (const SyntaxNode* link : path.links) {
      if (!link->is("subscript")) continue;
      for (const SyntaxNode* part : link->named_children()) {
        if (part->field == "subscript") then(part);
      }
    }
  }

  void store(const SyntaxNode& left) {
    for (const SyntaxNode* target : targets_of(&left)) {
      const Path path(target);
      visit_parts(path);
      if (!path.starts_at_name()) continue;
      const Place place = place_of(path);
      const bool is_deep = path.links.size() > 1;
      if (!path.links.empty()) {
        then_access({place.variable, is_deep ? place.member : Place::kAddress}, Mode::read);
      }
      then_access(place,
                  is_deep || place.member == Place::kElements ? Mode::may_write : Mode::write);
    }
  }

  void visit_call(const SyntaxNode& call) {
    const SyntaxNode* function = call.child("function");
    const SyntaxNode* arguments = call.child("arguments");
    if (function == nullptr || arguments == nullptr) return;
    const bool is_method = function->is("attribute");
    const SyntaxNode* used = is_method ? function->first_named_child() : function;
    const std::string_view name = last_name(&call);
    then(used);
    then(arguments);
    if (used != nullptr && used->role == Role::name) {
      draft_.calls.push_back({scopes_.find(used->text), is_method ? name : std::string_view()});
    }
    if (is_method && changes_receiver(name)) change(used);
    if (changes_first_argument(name)) change(arguments->first_named_child());
  }

  void change(const SyntaxNode* container) {
    const Path path(container);
    if (!path.starts_at_name()) return;
    Place place = place_of(path);
    if (scopes_[place.variable].is_defined && path.links.empty()) return;  // as in os.remove(...)
    if (path.links.empty()) place.member = Place::kElements;
    then_access(place, Mode::may_write);
  }

  Expressions& owner_;
  Scopes& scopes_;
  Draft& draft_;
  std::vector<Task> tasks_;
  bool is_certain_ = true;  // that the node at hand is evaluated
};

void Expressions::evaluate(const SyntaxNode* expression, Draft& draft) {
  Evaluation(*this, draft).run(expression, Evaluation::Action::visit, true);
}

void Expressions::assign(const SyntaxNode* left, bool is_certain, Draft& draft) {
  Evaluation(*this, draft).run(left, Evaluation::Action::store, is_certain);
}

void Expressions::evaluate_defaults(const SyntaxNode* parameters, Draft& draft) {
  if (parameters == nullptr) return;
  for (const SyntaxNode* parameter : parameters->named_children()) {
    evaluate(parameter->child("value"), draft);
  }
}

Draft Expressions::start_loop(const SyntaxNode& loop, Block& out) {
  Draft head = draft_of(loop, nullptr);
  for (const SyntaxNode* part : loop.named_children()) {
    if (part->field == "left" || part->field == "right") add_tokens(*part, head.step.node);
    if (part->field == "right") evaluate(part, head);
  }
  std::ranges::move(std::exchange(head.before, {}), std::back_inserter(out));
  return head;
}

// In the body of a loop over a variable, reads go to the innermost copy and writes to all.
void Expressions::add_access(Access access, Draft& draft) const {
  std::vector<Access>& accesses = draft.step.accesses;
  accesses.push_back(access);
  for (const uint32_t copy : scopes_[access.place.variable].loop_copies) {
    if (scopes_[copy].owner != scopes_.function()) continue;
    if (access.mode != Access::Mode::read) accesses.push_back(access);
    accesses.back().place.variable = copy;
  }
}

void Expressions::lower_lambda(const SyntaxNode& lambda, Draft& draft) {
  const Nesting nesting(depth_);
  const SyntaxNode* parameters = lambda.child("parameters");
  Block body;
  Draft head = draft_of(lambda, parameters);
  evaluate_defaults(parameters, head);
  const Scopes::Entered scope(scopes_, lambda, scopes_.function());
  for (const SyntaxNode* name : parameter_names(parameters)) assign(name, true, head);
  program_.emit(std::move(head), body);
  if (const SyntaxNode* value = lambda.child("body")) {
    Draft result = draft_of(*value, value);
    result.step.node.kind = "expression_statement";
    evaluate(value, result);
    result.step.returns_value = false;
    program_.emit(std::move(result), body);
  }
  if (draft.before.empty() || !std::holds_alternative<Closures>(draft.before.back().form)) {
    draft.before.push_back({Closures{}});
  }
  std::get<Closures>(draft.before.back().form).bodies.push_back(std::move(body));
}

// As the loops that it stands for. Its element writes a variable that the statement then reads.
void Expressions::lower_comprehension(const SyntaxNode& node, bool is_certain, Draft& draft) {
  const Nesting nesting(depth_);
  Nodes clauses = node.named_children();
  std::erase_if(clauses, [](auto* clause) { return !clause->is("for_in_clause", "if_clause"); });
  if (clauses.empty()) return;
  const uint32_t result = scopes_.new_variable();
  If skippable;
  Block& out = is_certain ? draft.before : skippable.arms.emplace_back().body;
  Draft head = start_loop(*clauses.front(), out);  // the one part that sees the outer names
  {
    const Scopes::Entered scope(scopes_, node, scopes_.function());
    lower_rounds(std::move(head), clauses, node, result, out);
  }
  if (!is_certain) draft.before.push_back({std::move(skippable)});
  draft.step.accesses.push_back({{result}, Access::Mode::read});
}

// The first of the clauses is the loop whose head is given.
void Expressions::lower_rounds(Draft head, std::span<const SyntaxNode* const> clauses,
                               const SyntaxNode& whole, uint32_t result, Block& out) {
  Loop loop;
  assign(clauses.front()->child("left"), true, head);
  program_.emit(std::move(head), loop.test);
  lower_clauses(clauses.subspan(1), whole, result, loop.rest);
  out.push_back({std::move(loop)});
}

void Expressions::lower_clauses(std::span<const SyntaxNode* const> clauses, const SyntaxNode& whole,
                                uint32_t result, Block& out) {
  if (clauses.empty()) {
    const SyntaxNode* value = whole.child("body");
    Draft element = draft_of(whole, value);
    if (value != nullptr) element.step.node.line = value->line;
    evaluate(value, element);
    element.step.accesses.push_back({{result}, Access::Mode::write});
    return program_.emit(std::move(element), out);
  }
  const Nesting nesting(depth_);
  const SyntaxNode& clause = *clauses.front();
  if (clause.is("for_in_clause")) {
    return lower_rounds(start_loop(clause, out), clauses, whole, result, out);
  }
  If filter;
  If::Arm& arm = filter.arms.emplace_back();
  Draft test = draft_of(clause, &clause);
  evaluate(&clause, test);
  program_.emit(std::move(test), arm.test);
  lower_clauses(clauses.subspan(1), whole, result, arm.body);
  out.push_back({std::move(filter)});
}

}  // namespace magnet::python
