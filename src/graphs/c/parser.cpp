#include "graphs/c/parser.h"

#include <algorithm>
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

// The macro in `class API Name {` would make the class a function, and hide its first method.
void blank_export_macros(std::string& text) {
  constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  constexpr std::string_view kSpaces = " \t\n";
  for (const std::string_view keyword : {"class ", "struct "}) {
    for (size_t at = 0; (at = text.find(keyword, at)) != std::string::npos;) {
      const size_t macro = at += keyword.size();
      const auto skip = [&](std::string_view letters) {
        const size_t start =
            std::exchange(at, std::min(text.find_first_not_of(letters, at), text.size()));
        return std::string_view(text).substr(start, at - start);
      };
      const size_t length = skip(kCapitals).size();
      if (length < 2 || skip(kSpaces).empty()) continue;
      const std::string_view name = skip(kLetters);
      skip(kSpaces);
      const std::string_view rest = std::string_view(text).substr(at);
      const bool opens = rest.starts_with('{') || rest.starts_with("final") ||
                         (rest.starts_with(':') && !rest.starts_with("::"));
      if (opens && !name.empty() && name != "final") text.replace(macro, length, length, ' ');
    }
  }
}

}  // namespace

SyntaxTree parse(std::string_view bytes, Language language, size_t max_nodes) {
  static const Grammar c(tree_sitter_c(), c_role);
  static const Grammar cpp(tree_sitter_cpp(), c_role);
  SourceText source = prepare_source(bytes);
  source.text += '\n';  // a directive needs its line end
  if (language == Language::cpp) blank_export_macros(source.text);
  SyntaxTree tree = (language == Language::c ? c : cpp).parse(source, max_nodes);
  if (tree.damage == 0) return tree;
  SyntaxTree other = (language == Language::c ? cpp : c).parse(source, max_nodes);
  return other.damage < tree.damage ? std::move(other) : std::move(tree);
}

}  // namespace magnet::c
