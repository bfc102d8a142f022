#include "graphs/java/operations.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>

#include "graphs/java/expressions.h"

namespace magnet::java {
namespace {

using Form = Operation::Form;
using Nodes = std::vector<const SyntaxNode*>;
using Values = std::vector<uint32_t>;

// A fragment comes without its imports, so the types of calls and fields are not known.
constexpr std::string_view kUnknownType = "?";

// Empty for a comparison.
std::string_view opcode_of(std::string_view symbol) {
  static const std::map<std::string_view, std::string_view> opcodes = {
      {"+", "add"},  {"-", "sub"},    {"*", "mul"}, {"/", "div"}, {"%", "rem"},
      {"<<", "shl"}, {">>", "shr"},   {"&", "and"}, {"|", "or"},  {"^", "xor"},
      {"&&", "and"}, {">>>", "ushr"}, {"||", "or"}};
  const auto found = opcodes.find(symbol);
  return found == opcodes.end() ? "" : found->second;
}

std::string_view type_of_literal(const SyntaxNode& literal) {
  const int suffix = literal.text.empty() ? 0 : literal.text.back() | 0x20;
  if (literal.kind.ends_with("integer_literal")) return suffix == 'l' ? "long" : "int";
  if (literal.kind.ends_with("point_literal")) return suffix == 'f' ? "float" : "double";
  if (literal.is("true", "false")) return "boolean";
  if (literal.is("character_literal")) return "char";
  if (literal.is("class_literal")) return "Class";
  return literal.is("null_literal") ? "null" : "String";
}

std::string_view type_name(const SyntaxNode* type) {
  if (type == nullptr || type->text == "var") return kUnknownType;
  const std::string_view simple = simple_type_name(type);
  return !simple.empty() ? simple : type->is("array_type") ? "array" : type->text;
}

bool holds_no_value(const SyntaxNode& node) {
  return node.field == "name" || node.field == "type" || node.kind.ends_with("annotation") ||
         node.kind.ends_with("pattern") || node.kind.ends_with("_type") ||
         node.is("modifiers", "class_body", "type_arguments", "type_identifier", "dimensions");
}

}  // namespace

// Takes operands before their operation, with a stack of its own: a chain of operators or calls
// nests as deep as it is long.
class Operations::Translation {
 public:
  Translation(const Operations& owner, Code& code) : owner_(owner), code_(code) {}

  Values run(const SyntaxNode& root) {
    for (frames_ = {{&root, operands_of(root), {}, 0, false}};;) {
      Frame& frame = frames_.back();
      if (frame.next < frame.operands.size()) {
        const bool conditional = frame.conditional || (frame.next > 0 && may_skip(*frame.node));
        const SyntaxNode& operand = *frame.operands[frame.next++];
        frames_.push_back({&operand, operands_of(operand), {}, 0, conditional});
        continue;
      }
      conditional_ = frame.conditional;
      Values results = finish(*frame.node, std::move(frame.values));
      frames_.pop_back();
      if (frames_.empty()) return results;
      Values& values = frames_.back().values;
      values.insert(values.end(), results.begin(), results.end());
    }
  }

 private:
  struct Frame {
    const SyntaxNode* node;
    Nodes operands;
    Values values;
    size_t next;
    bool conditional;  // under `&&`, `||` or `?:`, so that it may not run
  };

  static bool may_skip(const SyntaxNode& node) {
    const std::string_view symbol = text_of(node.child("operator"));
    return node.is("ternary_expression") || symbol == "&&" || symbol == "||";
  }

  std::optional<uint32_t> local_at(const SyntaxNode* node) const {
    const auto found = owner_.noted_.find(node);
    if (found == owner_.noted_.end() || !owner_.variables_.is_local(found->second)) return {};
    return found->second;
  }

  // By convention: it is not declared, and is spelled like `Math` and not like `LOG`.
  bool names_class(const SyntaxNode* node) const {
    const auto is = [](int (*test)(int)) { return [=](unsigned char c) { return test(c) != 0; }; };
    return node != nullptr && node->is("identifier") && !node->text.empty() && !local_at(node) &&
           is(std::isupper)(node->text.front()) &&
           std::ranges::any_of(node->text, is(std::islower));
  }

  static const SyntaxNode* target_of(const SyntaxNode& node) {
    return without_parentheses(node.is("update_expression") ? node.first_named_child()
                                                            : node.child("left"));
  }

  Nodes operands_of(const SyntaxNode& node) const {
    if (node.size == 1 ||
        node.is("lambda_expression", "switch_expression", "method_reference", "class_literal")) {
      return {};
    }
    if (node.is("assignment_expression", "update_expression")) {
      const SyntaxNode* target = target_of(node);
      // A local is read before the right side can change it; other places are only found.
      Nodes parts = target == nullptr  ? Nodes()
                    : local_at(target) ? Nodes{target}
                                       : parts_of(*target);
      if (local_at(target) && text_of(node.child("operator")) == "=") parts.clear();
      if (const SyntaxNode* value = node.child("right")) parts.push_back(value);
      return parts;
    }
    return parts_of(node);
  }

  Nodes parts_of(const SyntaxNode& node) const {
    Nodes parts = node.named_children();
    std::erase_if(parts, [&](const SyntaxNode* part) {
      return holds_no_value(*part) || part->field == "field" || part->field == "constructor" ||
             (part->field == "object" && (part->is("this", "super") || names_class(part)));
    });
    return parts;
  }

  // Returns the node's value or, for one that only groups others, theirs.
  Values finish(const SyntaxNode& node, Values operands) {
    const std::string_view symbol = text_of(node.child("operator"));
    if (const auto variable = local_at(&node)) return {add(owner_.access(Form::read, *variable))};
    if (node.role == Role::literal || node.is("class_literal")) {
      return {add({Form::constant, node.text, {}, type_of_literal(node)})};
    }
    if (node.is("identifier", "field_access", "array_access")) return {load(node, operands)};
    if (node.is("assignment_expression", "update_expression")) return assign(node, operands);
    if (node.is("binary_expression")) return {binary(symbol, std::move(operands))};
    if (node.is("unary_expression") && symbol != "+") {
      return {compute(symbol == "-" ? "neg" : "not", {}, type_of(operands), operands)};
    }
    if (node.is("method_invocation")) {
      const SyntaxNode* object = node.child("object");
      const bool has_receiver =
          object != nullptr && !names_class(object) && !object->is("this", "super");
      return {add({Form::call, text_of(node.child("name")), names_class(object) ? object->text : "",
                   kUnknownType, 0, std::move(operands), has_receiver})};
    }
    if (node.is("object_creation_expression")) {
      const std::string_view type = type_name(node.child("type"));
      return {add({Form::call, type, {}, type, 0, std::move(operands)})};
    }
    if (node.is("explicit_constructor_invocation")) {
      return {
          add({Form::call, text_of(node.child("constructor")), {}, {}, 0, std::move(operands)})};
    }
    if (node.is("cast_expression")) {
      return {compute("cast", {}, type_name(node.child("type")), std::move(operands))};
    }

    struct Plain {
      std::string_view opcode, type;
    };
    static const std::map<std::string_view, Plain> plain = {
        {"ternary_expression", {"select", kUnknownType}},
        {"instanceof_expression", {"instanceof", "boolean"}},
        {"array_creation_expression", {"newarray", "array"}},
        {"array_initializer", {"array", "array"}},
        {"lambda_expression", {"lambda", kUnknownType}},
        {"method_reference", {"lambda", kUnknownType}},
        {"this", {"this", kUnknownType}},
        {"return_statement", {"ret", {}}},
        {"throw_statement", {"throw", {}}},
        {"assert_statement", {"assert", {}}}};
    const auto found = plain.find(node.kind);
    if (found == plain.end()) return operands;
    return {compute(found->second.opcode, {}, found->second.type, std::move(operands))};
  }

  uint32_t binary(std::string_view symbol, Values operands) {
    const std::string_view opcode = opcode_of(symbol);
    if (opcode.empty()) return compute("cmp", symbol, "boolean", std::move(operands));
    const bool joins = std::ranges::any_of(
        operands, [&](uint32_t operand) { return code_[operand].type == "String"; });
    if (joins) return compute("concat", {}, "String", std::move(operands));
    return compute(opcode, {}, type_of(operands), operands);
  }

  static std::string_view field_of(const SyntaxNode& place) {
    return place.is("identifier") ? place.text : text_of(place.child("field"));
  }

  uint32_t load(const SyntaxNode& place, const Values& address) {
    return compute(place.is("array_access") ? "load" : "getfield", field_of(place), kUnknownType,
                   address);
  }

  // `operands` are the old value of a local or the address of another place, and the right side.
  Values assign(const SyntaxNode& node, Values operands) {
    const SyntaxNode* target = target_of(node);
    const bool steps = node.is("update_expression");
    const bool is_postfix = steps && (&node + 1)->named();
    const std::string_view symbol = steps ? (is_postfix ? (&node + 1)->end() : &node + 1)->text
                                          : text_of(node.child("operator"));
    if (steps) operands.push_back(add({Form::constant, "1", {}, "int"}));
    const auto variable = local_at(target);
    const bool updates = symbol != "=";
    if (target == nullptr || operands.size() < (variable && updates ? 2 : 1)) return operands;

    uint32_t value = operands.back();
    operands.pop_back();
    uint32_t old = value;
    if (updates) {
      old = variable ? operands.front() : load(*target, operands);
      value = binary(symbol.substr(0, symbol.size() - 1), {old, value});
    }
    if (variable) {
      Operation write = owner_.access(Form::write, *variable);
      write.operands = {value};
      if (conditional_) {
        const uint32_t kept = add(owner_.access(Form::read, *variable));
        write.operands = {compute("select", {}, write.type, {value, kept})};
      }
      add(std::move(write));
    } else {
      operands.push_back(value);
      compute(target->is("array_access") ? "store" : "putfield", field_of(*target), {}, operands);
    }
    return {is_postfix ? old : value};
  }

  std::string_view type_of(const Values& operands) const {
    return operands.empty() ? kUnknownType : code_[operands.front()].type;
  }

  uint32_t compute(std::string_view opcode, std::string_view detail, std::string_view type,
                   Values operands) {
    return add({Form::compute, opcode, detail, type, 0, std::move(operands)});
  }

  uint32_t add(Operation operation) {
    code_.push_back(std::move(operation));
    return code_.size() - 1;
  }

  const Operations& owner_;
  Code& code_;
  std::vector<Frame> frames_;
  bool conditional_ = false;
};

void Operations::note(const SyntaxNode& name, uint32_t variable) {
  if (wanted_) noted_[&name] = variable;
}

void Operations::declare(uint32_t variable, const SyntaxNode& name, const SyntaxNode* type) {
  if (wanted_) locals_[variable] = {name.text, type_name(type)};
}

void Operations::translate(const SyntaxNode& expression, Code& code) const {
  if (!wanted_) return;
  const Values values = Translation(*this, code).run(expression);
  // After `i++` or a store, the value is not what was computed last.
  if (!values.empty() && values.back() + 1 != code.size()) {
    code.push_back({Form::copy, {}, {}, code[values.back()].type, 0, {values.back()}});
  }
}

void Operations::input(Code& code) const {
  if (wanted_) code.push_back({Form::input, {}, {}, kUnknownType});
}

void Operations::assign(uint32_t variable, Code& code) const {
  if (code.empty()) return;
  code.push_back(access(Form::write, variable));
  code.back().operands = {static_cast<uint32_t>(code.size() - 2)};
}

void Operations::apply(std::string_view opcode, bool has_result, Code& code) const {
  if (code.empty()) return;
  const auto operand = static_cast<uint32_t>(code.size() - 1);
  code.push_back({Form::compute, opcode, {}, has_result ? kUnknownType : "", 0, {operand}});
}

Operation Operations::access(Form form, uint32_t variable) const {
  const auto local = locals_.find(variable);
  if (local == locals_.end()) return {form, {}, {}, kUnknownType, variable};
  return {form, local->second.name, {}, local->second.type, variable};
}

}  // namespace magnet::java
