#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "graphs/c/tokens.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

// Nodes in pre-order that point into the source, and have its lines.
struct Piece {
  std::vector<SyntaxNode> nodes;
  size_t damage = 0;
  uint32_t first_error_line = 0;
};

// The text that the grammar is shown for some tokens, with the way back to the source.
class Draft {
 public:
  explicit Draft(std::string_view source) : source_(source) {}

  Draft& add(const Tokens& tokens, size_t begin, size_t end);
  // Text that the source lacks. Its nodes have no text.
  Draft& insert(std::string_view text);

  // Throws Oversized.
  Piece parse(const Grammar& grammar, size_t max_nodes) const;

 private:
  struct Origin {
    uint32_t begin, end;
  };

  void add_token(const Token& token);
  void add_directive(const Token& directive);
  void add_as_one(const Tokens& tokens, size_t begin, const char* shown);
  void append(std::string_view text, Origin origin);

  std::string_view source_;
  SourceText draft_;
  std::vector<Origin> origins_;  // of each byte
  std::vector<uint32_t> lines_;  // in the source, of each line start of the draft
  uint32_t position_ = 0;        // in the source, after the last token
};

}  // namespace magnet::c
