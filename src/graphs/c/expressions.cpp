#include "graphs/c/expressions.h"

#include <algorithm>
#include <array>

namespace magnet::c {
namespace {

using Mode = Access::Mode;

constexpr size_t kMaxTargets = 8;  // of one pointer

// Library functions that only read through their pointers. Any other call may write.
constexpr std::array<std::string_view, 14> kReadOnlyCalls = {
    "printf", "fprintf", "puts",   "fputs", "strlen", "strcmp", "strncmp",
    "memcmp", "strchr",  "strstr", "atoi",  "atol",   "atof",   "free"};

std::string_view operator_of(const SyntaxNode& node) {
  return text_of(node.child("operator"));
}

bool takes_address(const SyntaxNode& node) {
  return node.is("pointer_expression") && operator_of(node) == "&";
}

bool is_self(const SyntaxNode* node) {
  return node != nullptr && node->is("this");
}

// What a subscript, a member or a dereference selects from; null for any other node.
const SyntaxNode* container_of(const SyntaxNode& node) {
  const bool selects = node.is("subscript_expression", "field_expression") ||
                       (node.is("pointer_expression") && !takes_address(node));
  return selects ? without_parentheses(node.child("argument")) : nullptr;
}

// The pointer that an expression such as `p + 1`, `p++` or `(char*) p` starts from.
const SyntaxNode* pointer_in(const SyntaxNode* node) {
  while ((node = without_parentheses(node)) != nullptr) {
    if (node->is("cast_expression")) {
      node = node->child("value");
    } else if (node->is("update_expression")) {
      node = node->child("argument");
    } else if (node->is("binary_expression") &&
               (operator_of(*node) == "+" || operator_of(*node) == "-")) {
      node = node->child("left");
    } else {
      break;
    }
  }
  return node;
}

// The name from which a chain of selections starts, or null.
const SyntaxNode* base_of(const SyntaxNode* node) {
  while (node != nullptr && container_of(*node) != nullptr) {
    if (node->is("field_expression") && is_self(container_of(*node))) return node->child("field");
    node = pointer_in(container_of(*node));
  }
  return node != nullptr && node->is("identifier", "qualified_identifier") ? node : nullptr;
}

bool is_extraction(const SyntaxNode* node) {
  return node != nullptr && node->is("binary_expression") && operator_of(*node) == ">>";
}

}  // namespace

Declarator::Declarator(const SyntaxNode* node) {
  while (node != nullptr && node->kind.ends_with("_declarator")) {
    if (node->is("function_declarator")) parameters = node->child("parameters");
    if (node->is("pointer_declarator", "array_declarator")) {
      ++indirections;
      is_array = node->is("array_declarator");
      parameters = nullptr;  // it was a pointer to a function
    }
    is_reference |= node->is("reference_declarator");
    const SyntaxNode* inner = node->child("declarator");
    node = inner != nullptr ? inner : node->first_named_child();
  }
  if (node != nullptr && (node->kind.ends_with("identifier") || node->kind.ends_with("_name") ||
                          node->is("template_function", "operator_cast"))) {
    name = node;
  }
}

std::string_view unqualified_name(const SyntaxNode* name) {
  while (name != nullptr) {
    const SyntaxNode* inner = name->child(name->is("field_expression") ? "field" : "name");
    if (inner == nullptr) break;
    name = inner;
  }
  return text_of(name);
}

// Walks one expression in the order of its text, with the stores after their values. It keeps a
// stack of its own, because a chain of operators nests as deep as it is long.
class Expressions::Evaluation {
 public:
  Evaluation(Expressions& owner, Effects& effects) : owner_(owner), effects_(effects) {}

  void run(const SyntaxNode& root) {
    for (tasks_ = {{&root, &Evaluation::visit, false}}; !tasks_.empty();) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      conditional_ = task.conditional;
      const size_t waiting = tasks_.size();
      (this->*task.action)(*task.node);
      std::reverse(tasks_.begin() + waiting, tasks_.end());
    }
  }

 private:
  using Action = void (Evaluation::*)(const SyntaxNode&);
  struct Task {
    const SyntaxNode* node;
    Action action;
    bool conditional;  // under `&&`, `||` or `?:`, so that it may not run
  };

  // A variable and the selections from it.
  struct Path {
    std::optional<Place> place;
    int depth = 0;
    bool indirect = false;  // it goes through a pointer or a subscript
  };

  void then(Action action, const SyntaxNode* node, bool conditional = false) {
    node = without_parentheses(node);
    if (node != nullptr) tasks_.push_back({node, action, conditional_ || conditional});
  }

  void visit(const SyntaxNode& node) {
    if (node.is("identifier", "qualified_identifier") || container_of(node) != nullptr) {
      read(node, true);
    } else if (node.size == 1 || node.is("sizeof_expression", "type_descriptor", "decltype")) {
      return;
    } else if (node.is("assignment_expression")) {
      then(operator_of(node) == "=" ? &Evaluation::locate : &Evaluation::visit, node.child("left"));
      then(&Evaluation::visit, node.child("right"));
      then(&Evaluation::assign, &node);
    } else if (node.is("update_expression")) {
      then(&Evaluation::visit, node.child("argument"));
      then(&Evaluation::store, node.child("argument"));
    } else if (takes_address(node)) {
      then(&Evaluation::locate, node.child("argument"));
    } else if (is_extraction(&node)) {
      shift_or_extract(node);
    } else if (node.is("binary_expression")) {
      const std::string_view operation = operator_of(node);
      then(&Evaluation::visit, node.child("left"));
      then(&Evaluation::visit, node.child("right"),
           operation == "&&" || operation == "||" || operation == "and" || operation == "or");
    } else if (node.is("conditional_expression")) {
      then(&Evaluation::visit, node.child("condition"));
      then(&Evaluation::visit, node.child("consequence"), true);
      then(&Evaluation::visit, node.child("alternative"), true);
    } else if (node.is("call_expression")) {
      call(node);
    } else if (node.is("lambda_expression", "compound_statement")) {
      effects_.bodies.push_back(&node);
    } else {
      for (const SyntaxNode* child : node.named_children()) then(&Evaluation::visit, child);
    }
  }

  // `cin >> a >> b` writes what `n >> a >> b` reads.
  void shift_or_extract(const SyntaxNode& last) {
    std::vector<const SyntaxNode*> operands;
    const SyntaxNode* first = &last;
    for (; is_extraction(first); first = first->child("left")) {
      operands.push_back(first->child("right"));
    }
    const std::string_view name = unqualified_name(first);
    const bool extracts =
        name == "cin" ||
        owner_.variables_.type_of(owner_.variables_.find(name)).ends_with("stream");
    then(&Evaluation::visit, first);
    for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
      then(extracts ? &Evaluation::locate : &Evaluation::visit, *operand);
      if (extracts) then(&Evaluation::store, *operand);
    }
  }

  void call(const SyntaxNode& node) {
    const SyntaxNode* function = without_parentheses(node.child("function"));
    const SyntaxNode* list = node.child("arguments");
    if (function == nullptr || list == nullptr) return;
    const std::vector<const SyntaxNode*> arguments = list->named_children();
    // CUDA's `kernel<<<grid, block>>>` is read as a subscript.
    const SyntaxNode* launch =
        function->is("subscript_expression") ? function->child("argument") : nullptr;
    const bool is_launch = launch != nullptr && launch->end()->text.starts_with("<<<");
    const std::string_view name = unqualified_name(is_launch ? launch : function);
    effects_.calls.push_back({name, arguments.size()});
    then(&Evaluation::visit,
         function->is("field_expression") ? function->child("argument") : function);
    // What scanf is given the address of, it overwrites unread.
    const bool scans = name.ends_with("scanf") || name == "scanf_s";
    for (const SyntaxNode* argument : arguments) {
      const bool lends = takes_address(*argument) && !scans;
      then(&Evaluation::visit, lends ? argument->child("argument") : argument);
    }
    if (std::ranges::count(kReadOnlyCalls, name) > 0) return;
    for (const SyntaxNode* argument : arguments) {
      if (takes_address(*argument)) {
        then(&Evaluation::store, argument->child("argument"), !scans);
      } else {
        then(&Evaluation::store_through, pointer_in(argument));
      }
    }
  }

  Path follow(const SyntaxNode& start) {
    const SyntaxNode* base = base_of(&start);
    if (base == nullptr) return {};
    Variables& variables = owner_.variables_;
    Path path{Place{base->is("identifier") ? variables.find(base->text)
                                           : variables.find_field(unqualified_name(base))}};
    for (const SyntaxNode* node = &start; node != base && node->child("field") != base;
         node = pointer_in(container_of(*node))) {
      ++path.depth;
      const bool is_member = node->is("field_expression");
      path.indirect |= !is_member || operator_of(*node) != ".";
      auto& members = owner_.members_;
      path.place->member =
          is_member
              ? members.emplace(text_of(node->child("field")), Place::kFirstField + members.size())
                    .first->second
              : Place::kElements;
    }
    return path;
  }

  void locate(const SyntaxNode& node) { read(node, false); }

  // Reads what it takes to find the place that `start` selects and, if asked, its value.
  void read(const SyntaxNode& start, bool with_value) {
    const Path path = follow(start);
    if (path.place && (with_value || path.depth > 1)) {
      add(*path.place, Mode::read);
      if (path.indirect) add_targets(path.place->variable, Mode::read);
    } else if (path.place && path.indirect) {
      add({path.place->variable, Place::kAddress}, Mode::read);
    }
    const size_t waiting = tasks_.size();
    const SyntaxNode* node = &start;
    for (; container_of(*node) != nullptr; node = container_of(*node)) {
      then(&Evaluation::visit, node->child("index"));
      then(&Evaluation::visit, node->child("indices"));
    }
    // The start of the chain is computed, as in `*(p + i)`.
    if (!node->is("identifier", "qualified_identifier") &&
        (node != &start || node->is("call_expression"))) {
      then(&Evaluation::visit, node);
    }
    std::reverse(tasks_.begin() + waiting, tasks_.end());  // found from right to left
  }

  void assign(const SyntaxNode& assignment) {
    const SyntaxNode* target = without_parentheses(assignment.child("left"));
    if (target == nullptr) return;
    store(*target);
    if (target->is("identifier")) {
      owner_.note_target(owner_.variables_.find(target->text), assignment.child("right"));
    }
  }

  void store(const SyntaxNode& target) {
    const Path path = follow(target);
    if (!path.place) return;
    const bool replaces =
        !conditional_ && path.depth <= 1 && path.place->member != Place::kElements;
    add(*path.place, replaces ? Mode::write : Mode::may_write);
    if (path.indirect) add_targets(path.place->variable, Mode::may_write);
  }

  // A callee may write what a pointer or an array leads to.
  void store_through(const SyntaxNode& argument) {
    const Path path = follow(argument);
    if (!path.place) return;
    const uint32_t variable = path.place->variable;
    const auto pointer = owner_.pointers_.find(variable);
    if (pointer == owner_.pointers_.end() || path.depth >= pointer->second.indirections) return;
    add({variable, Place::kElements}, Mode::may_write);
    add_targets(variable, Mode::may_write);
  }

  void add_targets(uint32_t variable, Mode mode) {
    const auto pointer = owner_.pointers_.find(variable);
    if (pointer == owner_.pointers_.end()) return;
    for (const uint32_t target : pointer->second.targets) add({target}, mode);
  }

  void add(Place place, Mode mode) { effects_.accesses.push_back({place, mode}); }

  Expressions& owner_;
  Effects& effects_;
  std::vector<Task> tasks_;
  bool conditional_ = false;
};

void Expressions::evaluate(const SyntaxNode* node, Effects& effects) {
  if (node != nullptr) Evaluation(*this, effects).run(*node);
}

void Expressions::declare(const SyntaxNode& declaration, bool has_value, Effects& effects) {
  // A condition or a default argument keeps its value beside the declarator.
  const SyntaxNode* value = declaration.child("value");
  evaluate(value, effects);
  for (const SyntaxNode* part : declaration.named_children()) {
    if (part->field != "declarator") continue;
    declare_one(*part, declaration.child("type"), has_value || value != nullptr, effects);
  }
}

void Expressions::declare_one(const SyntaxNode& part, const SyntaxNode* type, bool has_value,
                              Effects& effects) {
  const SyntaxNode* value = part.child("value");
  evaluate(value, effects);
  const auto define = [&](const SyntaxNode& name) {
    const uint32_t variable = variables_.new_local(unqualified_name(type));
    variables_.declare(name.text, variable);
    if (has_value || value != nullptr) effects.accesses.push_back({{variable}, Mode::write});
    return variable;
  };
  for (const SyntaxNode* node = &part; node != (value != nullptr ? value : part.end());) {
    if (node->field == "size") evaluate(node, effects);
    if (node->is("structured_binding_declarator")) {
      for (const SyntaxNode* name : node->named_children()) define(*name);
      return;
    }
    node = node->field == "size" || node->field == "parameters" ? node->end() : node + 1;
  }

  const Declarator declarator(&part);
  if (declarator.name == nullptr) return;
  if (declarator.parameters != nullptr) {
    // `vector<int> v(n);` parses as a function. It is none if `n` is a variable, and seldom
    // one if its type is a class.
    for (const SyntaxNode& word : declarator.parameters->subtree()) {
      if (!word.is("type_identifier") || !variables_.is_local(variables_.find(word.text))) continue;
      effects.accesses.push_back({{variables_.find(word.text)}, Mode::read});
      has_value = true;
    }
    has_value |= type != nullptr && !type->is("primitive_type", "sized_type_specifier");
    if (!has_value) return;
  }
  if (declarator.is_reference && value != nullptr && value->is("identifier")) {
    return variables_.declare(declarator.name->text, variables_.find(value->text));
  }
  const uint32_t variable = define(*declarator.name);
  if (declarator.indirections > 0 || (value != nullptr && takes_address(*value))) {
    pointers_[variable] = {declarator.is_array, std::max(declarator.indirections, 1)};
  }
  note_target(variable, value);
}

void Expressions::note_target(uint32_t pointer, const SyntaxNode* value) {
  value = pointer_in(value);
  if (value == nullptr || !pointers_.contains(pointer)) return;
  std::vector<uint32_t> found;
  if (takes_address(*value)) {
    const SyntaxNode* base = base_of(without_parentheses(value->child("argument")));
    if (base != nullptr) found = {variables_.find(base->text)};
  } else if (value->is("identifier")) {
    const auto other = pointers_.find(variables_.find(value->text));
    if (other == pointers_.end()) return;
    found = other->second.is_array ? std::vector{other->first} : other->second.targets;
  }
  std::vector<uint32_t>& targets = pointers_[pointer].targets;
  for (const uint32_t target : found) {
    if (targets.size() < kMaxTargets && std::ranges::count(targets, target) == 0) {
      targets.push_back(target);
    }
  }
}

}  // namespace magnet::c
