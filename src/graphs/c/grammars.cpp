#include "graphs/c/grammars.h"

#include <utility>

extern "C" const TSLanguage* tree_sitter_c();
extern "C" const TSLanguage* tree_sitter_cpp();

namespace magnet::c {
namespace {

// The C++ grammar extends that of C, so one table serves both.
Role c_role(std::string_view kind) {
  const SyntaxNode node{.kind = kind, .field = {}, .text = {}};
  if (node.is("comment")) return Role::comment;
  if (node.is("identifier", "type_identifier", "field_identifier", "statement_identifier",
              "namespace_identifier")) {
    return Role::name;
  }
  if (node.is("number_literal", "char_literal", "string_literal", "raw_string_literal",
              "user_defined_literal", "system_lib_string", "true", "false", "null")) {
    return Role::literal;
  }
  if (node.is("primitive_type", "type_qualifier", "storage_class_specifier", "access_specifier",
              "virtual_specifier", "auto", "this", "operator_name", "preproc_arg",
              "preproc_directive")) {
    return Role::word;
  }
  if (node.is("assignment_expression", "binary_expression", "unary_expression", "update_expression",
              "pointer_expression", "conditional_expression", "field_expression",
              "sized_type_specifier")) {
    return Role::spelled;
  }
  return Role::structure;
}

}  // namespace

const Grammar& grammar_of(Language language) {
  static const Grammar c(tree_sitter_c(), c_role);
  static const Grammar cpp(tree_sitter_cpp(), c_role);
  return language == Language::c ? c : cpp;
}

Piece parse_as_either(const Draft& draft, Language language, size_t max_nodes) {
  Piece own = draft.parse(grammar_of(language), max_nodes);
  if (own.damage == 0) return own;
  Piece other = draft.parse(grammar_of(other_dialect(language)), max_nodes);
  // On C++, the C grammar gives up in few large errors, which would look better than they are.
  const bool is_better = language == Language::c ? other.damage < own.damage : other.damage == 0;
  return is_better ? std::move(other) : std::move(own);
}

}  // namespace magnet::c
