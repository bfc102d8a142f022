#include "graphs/java/front_end.h"

#include "graphs/java/lowering.h"
#include "graphs/java/own_names.h"
#include "graphs/java/parser.h"
#include "graphs/java/renaming.h"

namespace magnet::java {
namespace {

bool declares_body(const SyntaxNode& node) {
  return node.kind.ends_with("_declaration") && node.child("body") != nullptr;
}

std::vector<FunctionSyntax> find_functions(const SyntaxTree& tree) {
  std::vector<FunctionSyntax> functions;
  for (const SyntaxNode& node : tree.root().subtree()) {
    if (node.is("method_declaration", "constructor_declaration",
                "compact_constructor_declaration") &&
        node.child("body") != nullptr) {
      const SyntaxNode* name = node.child("name");
      functions.push_back({name != nullptr ? name->token() : "<unnamed>", &node});
    }
  }
  return functions;
}

NodeKinds node_kinds() {
  return {.statement_lists = {"block", "constructor_body", "switch_block",
                              "switch_block_statement_group"},
          .member_lists = {"class_body", "enum_body_declarations"},
          .classes = {"class_declaration", "interface_declaration", "enum_declaration",
                      "record_declaration", "annotation_type_declaration"},
          .lambdas = {"lambda_expression"},
          .initializers = {"static_initializer", "class_body", "enum_body_declarations"},
          .imports = {"package_declaration", "import_declaration"},
          .annotations = {"annotation", "marker_annotation"}};
}

}  // namespace

const FrontEnd& front_end() {
  static const FrontEnd record{.title = "Java",
                               .endings = {".java"},
                               .family = Language::java,
                               .parse = parse,
                               .proves_code = declares_body,
                               .proof_of_code = "method or class",
                               .find_functions = find_functions,
                               .lower = lower,
                               .rename_locals = rename_locals,
                               .find_own_names = find_own_names,
                               .semantic_source = SemanticSource::steps,
                               .kinds = node_kinds()};
  return record;
}

}  // namespace magnet::java
