#include "models/general/syntax.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace magnet::general {
namespace {

constexpr auto kKinds = std::to_array<std::pair<Syntax, std::string_view>>({
    {Syntax::skipped,
     "import_declaration package_declaration import_statement import_from_statement "
     "future_import_statement preproc_include preproc_function_def preproc_call using_declaration "
     "alias_declaration type_definition modifiers storage_class_specifier type_qualifier "
     "access_specifier marker_annotation annotation decorator template_parameter_list "
     "type_parameters attribute_specifier global_statement nonlocal_statement pass_statement "
     "dimensions namespace_identifier"},
    {Syntax::type,
     "type_identifier primitive_type integral_type floating_point_type boolean_type void_type "
     "generic_type array_type scoped_type_identifier sized_type_specifier template_type "
     "type_descriptor placeholder_type_specifier type type_arguments template_argument_list "
     "throws catch_type superclass super_interfaces struct_specifier enum_specifier"},
    {Syntax::name, "identifier"},
    {Syntax::member_name, "field_identifier operator_name"},
    {Syntax::constant,
     "decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal "
     "decimal_floating_point_literal number_literal integer float true false null_literal null "
     "nullptr none this"},
    {Syntax::text, "string_literal character_literal char_literal string preproc_arg"},
    {Syntax::wrapper,
     "block compound_statement constructor_body expression_statement parenthesized_expression "
     "condition_clause class_body class_declaration class_definition class_specifier "
     "field_declaration_list declaration_list namespace_definition template_declaration "
     "decorated_definition formal_parameters parameter_list subscript_argument_list "
     "dimensions_expr comma_expression concatenated_string switch_block resource_specification "
     "else_clause program module translation_unit"},
    {Syntax::arguments, "argument_list"},
    {Syntax::declaration,
     "local_variable_declaration field_declaration declaration formal_parameter spread_parameter "
     "parameter_declaration optional_parameter_declaration catch_formal_parameter parameters "
     "lambda_parameters inferred_parameters typed_parameter as_pattern_target"},
    {Syntax::declarator,
     "pointer_declarator reference_declarator parenthesized_declarator function_declarator "
     "template_function template_method list_splat_pattern dictionary_splat_pattern"},
    {Syntax::pattern,
     "qualified_identifier structured_binding_declarator pattern_list tuple_pattern list_pattern"},
    {Syntax::function, "method_declaration constructor_declaration function_definition"},
    {Syntax::call, "method_invocation call_expression call"},
    {Syntax::member, "field_access field_expression attribute method_reference"},
    {Syntax::keyword, "keyword_argument"},
    {Syntax::binding,
     "variable_declarator init_declarator assignment default_parameter typed_default_parameter "
     "named_expression resource preproc_def"},
    {Syntax::operation,
     "binary_expression binary_operator boolean_operator comparison_operator unary_expression "
     "unary_operator not_operator update_expression assignment_expression augmented_assignment "
     "pointer_expression"},
    {Syntax::array, "array_declarator"},
    {Syntax::index, "array_access subscript_expression subscript"},
    {Syntax::branch, "if_statement elif_clause if_clause"},
    {Syntax::choice, "ternary_expression conditional_expression"},
    {Syntax::loop, "while_statement do_statement"},
    {Syntax::loop_over, "for_statement enhanced_for_statement for_range_loop for_in_clause"},
});

constexpr auto kOperators = std::to_array<std::pair<std::string_view, Operator>>({
    {"+", {"+", true}},
    {"*", {"*", true}},
    {"&", {"&", true}},
    {"|", {"|", true}},
    {"^", {"^", true}},
    {"==", {"==", true}},
    {"is", {"==", true}},
    {"!=", {"!=", true}},
    {"&&", {"&&", true}},
    {"and", {"&&", true}},
    {"||", {"||", true}},
    {"or", {"||", true}},
    {">", {"<", false, true}},
    {">=", {"<=", false, true}},
    {"not", {"!"}},
    {"//", {"/"}},
    {"//=", {"/="}},
    {">>>", {">>"}},
    {"++", {"+="}},
    {"--", {"-="}},
});

}  // namespace

Syntax syntax_of(std::string_view kind) {
  static const auto known = [] {
    std::unordered_map<std::string_view, Syntax> all;
    for (const auto& [syntax, kinds] : kKinds) {
      for (const auto one : std::views::split(kinds, ' '))
        all.emplace(std::string_view(one.begin(), one.end()), syntax);
    }
    return all;
  }();
  const auto found = known.find(kind);
  return found == known.end() ? Syntax::other : found->second;
}

Operator operator_of(std::string_view token) {
  for (const auto& [written, meant] : kOperators) {
    if (written == token) return meant;
  }
  return {token};
}

}  // namespace magnet::general
