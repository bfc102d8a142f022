#pragma once

#include <string>
#include <vector>

#include "data/stored_fragment.h"
#include "models/general/outline.h"

namespace magnet::general {

// Why a word is there.
enum class Role : uint8_t {
  own_name,
  variable,
  callee,
  type,
  member,
  constant,
  text,
  compound,   // a whole name of several words
  structure,  // no word, but a small piece of the graph
};
inline constexpr int64_t kRoles = 9;

// Types of edges, which lead to the node that uses a value or runs next.
inline constexpr int32_t kOperandLinks = 4;
inline constexpr int32_t kArgumentLinks = 3;
inline constexpr int32_t kControlLink = kOperandLinks + kArgumentLinks;
inline constexpr int32_t kDataLink = kControlLink + 1;
inline constexpr int32_t kCallLink = kDataLink + 1;
inline constexpr int32_t kLinkTypes = kCallLink + 1;

// A fragment's three views as one graph. It has a node for each operation and one for each
// variable, wherever that occurs. Constants, types and the names of callees are words of the
// operation that uses them. No node knows a name that the fragment itself declares.
struct JointGraph {
  struct Node {
    uint32_t kind;   // a string of the data set
    uint64_t label;  // the same in every language that has such a node
    int32_t parent = kNone;
    int32_t link = 0;  // the type of the edge to the parent
  };
  struct Mention {
    int32_t node;  // or kNone, if the graph is blind to it
    uint32_t token;
    Role role;
  };
  struct Trait {
    int32_t node;
    uint64_t hash;
  };
  struct Link {
    int32_t from, to, type;
  };

  std::vector<Node> nodes;  // never none
  std::vector<Mention> mentions;
  std::vector<Trait> traits;
  std::vector<Link> links;
};

// `flows` are those of the fragment's CFG and DFG whose edges it gets.
JointGraph join_views(const StoredGraph& tree, const StoredFragment& fragment,
                      std::span<const View> flows, const std::vector<std::string>& strings);

}  // namespace magnet::general
