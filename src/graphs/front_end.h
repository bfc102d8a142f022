#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/language.h"

namespace magnet {

struct Function;
struct OwnNames;
struct SyntaxNode;
struct SyntaxTree;

// Where a language's semantic graphs come from.
enum class SemanticSource : uint8_t {
  none,
  steps,     // the three-address code that its lowering writes
  compiler,  // clang
  ir,        // the input is LLVM IR already
};

// A function that can be cut out of its file, and compared by itself.
struct FunctionSyntax {
  std::string name;
  const SyntaxNode* node = nullptr;
  // Of one that is no single stretch of its file: the copy that `node` points into, and its text.
  std::shared_ptr<const std::vector<SyntaxNode>> own_syntax = nullptr;
  std::string own_code = {};
};

// The kinds of syntax nodes by which a scan finds copies other than of whole functions.
struct NodeKinds {
  using Kinds = std::vector<std::string_view>;

  Kinds statement_lists = {};
  Kinds member_lists = {};  // besides the root, and the body of a class
  Kinds classes = {};       // these have the fields `name` and `body`
  // Outside any function, a list of statements in one of these is compared as a function is.
  Kinds lambdas = {};
  Kinds initializers = {};
  Kinds imports = {};
  Kinds annotations = {};  // their grandparent is what they annotate
};

// All that tells one language from another. Code outside a language's folder asks this record, and
// names no language.
struct FrontEnd {
  std::string_view title;
  std::vector<std::string_view> endings;  // in lower case; no two languages share one
  // Of files that other files include. These may be among another language's `endings`.
  std::vector<std::string_view> header_endings = {};
  // A folder that holds the file `mark` is of installed packages, and a scan passes over it.
  struct {
    std::string_view mark;
    std::string_view kind;
  } foreign_folder = {};
  // A scan pairs functions whose languages have the same family.
  Language family = kDefaultLanguage;
  // Whether code whose file has no telling ending is in this language. May be null.
  bool (*has_idioms)(std::string_view code) = nullptr;

  // Chooses the grammar, and works around its gaps. Throws Oversized. A language that has no source
  // text leaves this null, and all the functions below.
  SyntaxTree (*parse)(std::string_view source, size_t max_nodes) = nullptr;
  // A parser makes loose statements of any text, so source with syntax errors counts as code only
  // if it has such a node. `proof_of_code` names them in messages.
  bool (*proves_code)(const SyntaxNode& node) = nullptr;
  std::string_view proof_of_code = {};

  // In the order of their starts, with those that lie within others.
  std::vector<FunctionSyntax> (*find_functions)(const SyntaxTree& tree) = nullptr;
  // All that has control flow, in the statement form. It points into the tree. Steps need their
  // three-address code only if `with_code`. Throws Oversized.
  std::vector<Function> (*lower)(const SyntaxNode& root, bool with_code) = nullptr;
  // Calls parameters and local variables v1, v2 and so on. May be null.
  void (*rename_locals)(SyntaxTree& tree) = nullptr;
  OwnNames (*find_own_names)(const SyntaxNode& root) = nullptr;
  SemanticSource semantic_source = SemanticSource::none;
  NodeKinds kinds = {};

  bool has_source() const { return parse != nullptr; }
};

const FrontEnd& front_end(Language language);

}  // namespace magnet
