#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/stored_fragment.h"
#include "models/general/syntax.h"

namespace magnet::general {

inline constexpr int32_t kNone = -1;

// What a name is for, where it stands.
enum class Naming : uint8_t { value, declared, function, callee, member };

// A stored syntax tree, or any part of one, with what follows from each node's place in it.
class Outline {
 public:
  struct Place {
    Syntax syntax = Syntax::other;
    Naming naming = Naming::value;
    int32_t parent = kNone;
    int32_t end = 0;           // of its subtree
    int32_t position = 0;      // among its parent's operands, which types are not
    int32_t operands = 0;      // of its own
    int32_t function = kNone;  // the outermost one that holds it, or itself
    int32_t name = kNone;      // the token that a function or a declarator names
  };

  Outline(const StoredGraph& tree, const std::vector<std::string>& strings);

  int32_t size() const { return static_cast<int32_t>(places_.size()); }
  const Place& operator[](int32_t node) const { return places_[node]; }

  uint32_t kind(int32_t node) const { return tree_.kinds[node]; }
  const std::string& text(uint32_t string) const { return strings_[string]; }

  // Of the nodes [first, last).
  std::span<const uint32_t> tokens(int32_t first, int32_t last) const {
    return {tree_.tokens.data() + tree_.token_offsets[first],
            tree_.tokens.data() + tree_.token_offsets[last]};
  }
  std::span<const uint32_t> tokens(int32_t node) const { return tokens(node, node + 1); }

 private:
  void find_shape();
  void find_namings();
  Naming naming_of(int32_t node) const;

  const StoredGraph& tree_;
  const std::vector<std::string>& strings_;
  std::vector<Place> places_;
};

}  // namespace magnet::general
