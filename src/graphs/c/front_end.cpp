#include "graphs/c/front_end.h"

#include <algorithm>
#include <array>

#include "graphs/c/functions.h"
#include "graphs/c/lowering.h"
#include "graphs/c/own_names.h"
#include "graphs/c/parser.h"

namespace magnet::c {
namespace {

// C looks enough like Java to parse as it, into wrong graphs.
bool has_c_idioms(std::string_view code) {
  std::string dense(code);
  std::erase_if(dense, [](char letter) { return letter == ' ' || letter == '\t'; });
  constexpr std::array kIdioms = {"#include", "scanf(\"", "printf(\"", "cout<<", "cin>>"};
  return std::ranges::any_of(kIdioms, [&](std::string_view idiom) {
    const size_t at = dense.find(idiom);
    // Java has System.out.printf.
    return at != std::string::npos && (at == 0 || dense[at - 1] != '.');
  });
}

bool defines_body(const SyntaxNode& node) {
  return (node.kind.ends_with("_declaration") || node.is("function_definition")) &&
         node.child("body") != nullptr;
}

template <Language Dialect>
FrontEnd shared_record() {
  return {
      .title = {},
      .endings = {},
      .family = Language::cpp,
      .parse = [](std::string_view source,
                  size_t max_nodes) { return parse(source, Dialect, max_nodes); },
      .proves_code = defines_body,
      .proof_of_code = "function",
      .find_functions = find_functions,
      .lower = [](const SyntaxNode& root, bool) { return lower(root); },
      .find_own_names = find_own_names,
      .semantic_source = SemanticSource::compiler,
      .kinds = {.statement_lists = {"compound_statement", "case_statement"},
                .member_lists = {"declaration_list", "field_declaration_list", "enumerator_list"},
                .classes = {"class_specifier", "struct_specifier", "union_specifier"},
                .lambdas = {"lambda_expression"},
                .imports = {"preproc_include"}}};
}

}  // namespace

const FrontEnd& c_front_end() {
  static const FrontEnd record = [] {
    FrontEnd own = shared_record<Language::c>();
    own.title = "C";
    own.endings = {".c"};
    own.header_endings = {".h"};
    return own;
  }();
  return record;
}

const FrontEnd& cpp_front_end() {
  static const FrontEnd record = [] {
    FrontEnd own = shared_record<Language::cpp>();
    own.title = "C++";
    own.endings = {".cc",  ".cpp", ".cxx", ".c++", ".h",   ".hh",   ".hpp", ".hxx",
                   ".h++", ".inl", ".ipp", ".tcc", ".tpp", ".cppm", ".cu",  ".cuh"};
    own.header_endings = {".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh"};
    own.has_idioms = has_c_idioms;
    return own;
  }();
  return record;
}

}  // namespace magnet::c
