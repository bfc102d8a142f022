#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/graph.h"
#include "graphs/lost_function.h"
#include "graphs/source_text.h"

struct TSLanguage;

namespace magnet {

// What a kind of syntax node means to the code that knows no language.
enum class Role : uint8_t {
  structure,    // any other named node
  spelled,      // a named node whose anonymous children are its tokens: an operation, modifiers
  comment,      // left out of the tree
  name,         // an identifier
  literal,      // one leaf, whatever parts the grammar gives it
  word,         // any other named leaf, such as `this` or a built-in type
  spelling,     // a child of a spelled node
  punctuation,  // any other anonymous node, keywords included
  layout,       // stands for indentation or a line's end, where these are syntax
};

// Nodes lie in pre-order, so a subtree is a span and can be walked without recursion.
struct SyntaxNode {
  std::string_view kind;
  std::string_view field;  // what the parent calls this node, if anything
  std::string_view text;
  uint32_t size = 1;  // of the subtree
  uint32_t line = 0;
  Role role = Role::structure;

  bool named() const { return role < Role::spelling; }
  bool is_token() const { return role > Role::comment && role < Role::punctuation; }
  template <class... Kinds>
  bool is(Kinds... kinds) const {
    return ((kind == kinds) || ...);
  }
  // The text, cut to a length that a vocabulary can hold.
  std::string token() const;

  std::span<const SyntaxNode> subtree() const { return {this, size}; }
  const SyntaxNode* end() const { return this + size; }
  std::vector<const SyntaxNode*> named_children() const;
  // The first child that matches, or null.
  const SyntaxNode* first_named_child() const;
  const SyntaxNode* child(std::string_view field_name) const;
  const SyntaxNode* child_of_kind(std::string_view kind_name) const;
};

struct SyntaxTree {
  std::unique_ptr<const std::string> text;  // what the nodes point into
  std::list<std::string> new_names;         // or into these
  std::vector<SyntaxNode> nodes;
  size_t damage = 0;  // tokens that the parser skipped or made up
  uint32_t first_error_line = 0;
  std::vector<LostFunction> lost;  // by line
  bool only_declares = false;      // it is code that has no function, whatever its errors

  const SyntaxNode& root() const { return nodes.front(); }
};

// A tree-sitter grammar. Any thread may parse with it.
class Grammar {
 public:
  Grammar(const TSLanguage* language, Role (*role_of_named)(std::string_view kind));

  // Throws Oversized past `max_nodes` named nodes, or if the parser's work outgrows the text.
  SyntaxTree parse(const SourceText& source, size_t max_nodes) const;

 private:
  struct Symbol {
    std::string_view kind;
    Role role;
  };

  const TSLanguage* language_;
  std::vector<Symbol> symbols_;
  std::vector<std::string_view> fields_;
};

// Each takes null too.
std::string_view text_of(const SyntaxNode* node);
const SyntaxNode* without_parentheses(const SyntaxNode* node);

// At most the length that a vocabulary can hold, and whole characters.
std::string as_token(std::string_view text);

size_t count_named_nodes(const SyntaxNode& root);

// A copy of the subtree, without the subtrees of the nodes that are to be left out.
std::shared_ptr<std::vector<SyntaxNode>> copy_without(
    const SyntaxNode& root,
    const std::function<bool(const SyntaxNode& node, const SyntaxNode& parent)>& is_left_out);

// The named nodes under `root` in pre-order, with edges from parent to child.
Graph build_ast(const SyntaxNode& root);

}  // namespace magnet
