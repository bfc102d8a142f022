#include "graphs/python/front_end.h"

#include <algorithm>
#include <ranges>

#include "graphs/python/bindings.h"
#include "graphs/python/lowering.h"
#include "graphs/python/own_names.h"
#include "graphs/python/parser.h"
#include "graphs/python/renaming.h"

namespace magnet::python {
namespace {

bool is_python_line(std::string_view line) {
  const auto starts_with = [&](auto... words) { return (line.starts_with(words) || ...); };
  if (line.ends_with(':')) return starts_with("def ", "class ", "if ", "elif ", "for ", "while ");
  return starts_with("import ", "def ", "print(") || line.find("input()") != std::string_view::npos;
}

// Whether it has more lines that only Python would have than lines that end as Java's do.
bool has_python_idioms(std::string_view code) {
  int64_t votes = 0;
  for (const auto range : std::views::split(code, '\n')) {
    std::string_view line(range.begin(), range.end());
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    const bool ends_as_java = line.ends_with(';') || line.ends_with(") {") || line.ends_with("; }");
    votes += ends_as_java ? -1 : is_python_line(line) ? 1 : 0;
  }
  return votes > 0;
}

// A script need not define anything.
bool proves_python(const SyntaxNode& node) {
  return node.is("function_definition", "class_definition", "for_statement", "while_statement",
                 "if_statement", "import_from_statement") ||
         (node.is("assignment") && node.child_of_kind("call") != nullptr);
}

bool is_script_statement(const SyntaxNode& node) {
  return node.kind.ends_with("_statement") && !is_import(node);
}

// The statements of the top level, without the imports and definitions among them. A mere list of
// constants is no script.
void add_script(const SyntaxNode& root, std::vector<FunctionSyntax>& functions) {
  const auto nodes = copy_without(root, [&](const SyntaxNode& node, const SyntaxNode& parent) {
    return &parent == &root && !is_script_statement(node);
  });
  if (std::ranges::none_of(*nodes,
                           [](const SyntaxNode& node) { return node.is("call", "block"); })) {
    return;
  }
  SyntaxNode& script = nodes->front();
  script.line = (*nodes)[1].line;
  std::string code;
  uint32_t line = script.line;
  for (const SyntaxNode* statement : script.named_children()) {
    if (statement->line <= line && !code.empty()) code += "; ";
    code.append(statement->line - std::min(line, statement->line), '\n').append(statement->text);
    line = (statement->end() - 1)->line;
  }
  functions.push_back({kTopLevelName, &script, nodes, std::move(code)});
}

std::vector<FunctionSyntax> find_functions(const SyntaxTree& tree) {
  std::vector<FunctionSyntax> functions;
  add_script(tree.root(), functions);
  for (const SyntaxNode& node : tree.root().subtree()) {
    const SyntaxNode* name = node.is("function_definition") ? node.child("name") : nullptr;
    if (name != nullptr) functions.push_back({name->token(), &node});
  }
  std::ranges::stable_sort(functions, {}, [](const FunctionSyntax& one) { return one.node->line; });
  return functions;
}

NodeKinds node_kinds() {
  return {.statement_lists = {"block"},
          .classes = {"class_definition"},
          .imports = {"import_statement", "import_from_statement", "future_import_statement"}};
}

}  // namespace

const FrontEnd& front_end() {
  static const FrontEnd record{.title = "Python",
                               .endings = {".py", ".pyw"},
                               .foreign_folder = {"pyvenv.cfg", "a virtual environment"},
                               .family = Language::python,
                               .has_idioms = has_python_idioms,
                               .parse = parse,
                               .proves_code = proves_python,
                               .proof_of_code = "definition, loop, branch or assigned call",
                               .find_functions = find_functions,
                               .lower = [](const SyntaxNode& root, bool) { return lower(root); },
                               .rename_locals = rename_locals,
                               .find_own_names = find_own_names,
                               .kinds = node_kinds()};
  return record;
}

}  // namespace magnet::python
