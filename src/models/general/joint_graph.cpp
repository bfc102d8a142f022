#include "models/general/joint_graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/hash.h"
#include "base/random.h"
#include "models/general/dead_code.h"
#include "models/general/statements.h"

namespace magnet::general {
namespace {

constexpr int32_t kDeepestLoop = 3;
constexpr size_t kMostTypeWords = 6;

enum class Mark : uint8_t { variable, free_name, recursion, own_callee, loops, leaf };

uint64_t hash_of(Mark mark) {
  return mix(1, static_cast<uint64_t>(mark));
}

uint64_t key_of(int32_t scope, uint32_t token) {
  return static_cast<uint64_t>(scope + 1) << 32 | token;
}

class Joiner {
 public:
  explicit Joiner(const Outline& outline) : outline_(outline), homes_(outline.size()) {
    graph_.nodes.push_back({outline.kind(0), hash_bytes("root")});
    const std::vector<bool> dead = find_dead_definitions(outline);
    for (int32_t node = 0; node < outline.size(); ++node) {
      const Outline::Place& place = outline[node];
      if (place.syntax == Syntax::name && place.name != kNone && place.naming == Naming::declared)
        declared_.insert(key_of(place.function, place.name));
      if (place.syntax == Syntax::function && place.name != kNone)
        functions_.emplace(place.name, kNone);
    }
    for (int32_t node = 0; node < outline.size();) {
      const bool skips = dead[node] || outline[node].syntax == Syntax::skipped;
      if (!skips) visit(node);
      node = skips || outline[node].syntax == Syntax::type ? outline[node].end : node + 1;
    }
    for (const auto& [call, name] : calls_) {
      if (const int32_t callee = functions_.at(name); callee != kNone)
        graph_.links.push_back({callee, call, kCallLink});
    }
  }

  void add_flow(const StoredGraph& flow, int32_t type) {
    std::vector<int32_t> anchors = find_statements(outline_, flow);
    for (int32_t& anchor : anchors) anchor = anchor == kNone ? kNone : anchor_of(anchor);
    for (const auto [from, to] : flow.edges) {
      if (anchors[from] != kNone && anchors[to] != kNone)
        graph_.links.push_back({anchors[from], anchors[to], type});
    }
  }

  JointGraph finish() { return std::move(graph_); }

 private:
  // Where a syntax node's children hang.
  struct Home {
    int32_t node = kNone;  // of the joint graph
    int32_t link = 0;
    int32_t loops = 0;
    int32_t declaration = kNone;  // the syntax node whose type their names have
    int32_t type = kNone;         // of such a declaration
    bool is_own = false;          // whether the syntax node has a node itself
    Operator rule = {};
  };

  // The first operation of a statement, or else that which holds it.
  int32_t anchor_of(int32_t statement) const {
    constexpr int32_t kFarthest = 16;
    for (int32_t at = statement; at < std::min(outline_[statement].end, statement + kFarthest);
         ++at) {
      if (homes_[at].is_own) return homes_[at].node;
    }
    return homes_[statement].node;
  }

  Home home_of(int32_t node) const {
    const Outline::Place& place = outline_[node];
    if (place.parent == kNone) return {.node = 0};
    const Home& above = homes_[place.parent];
    Home home{above.node, above.link, above.loops, above.declaration};
    const Outline::Place& parent = outline_[place.parent];
    if (parent.syntax == Syntax::arguments) {
      home.link = kOperandLinks + std::min(place.position, kArgumentLinks - 1);
    } else if (above.is_own) {
      home.link = std::min(place.position, kOperandLinks - 1);
      if (above.rule.commutes) home.link = 0;
      if (above.rule.mirrored) home.link = home.link == 0 ? 1 : 0;
      // A callee is a word, so that x.f(y) is read alike in every language.
      if (parent.syntax == Syntax::call) home.link = 0;
      // The grammars differ in how many operands come before a body.
      if (parent.syntax == Syntax::function) home.link = 0;
      const bool has_body = parent.syntax == Syntax::function ||
                            (parent.syntax == Syntax::loop_over && parent.operands > 2);
      if (has_body && place.position + 1 == parent.operands) home.link = kOperandLinks - 1;
    }
    return home;
  }

  static bool is_wrapper(const Outline::Place& place) {
    if (place.syntax == Syntax::member) return place.naming == Naming::callee;
    if (place.syntax == Syntax::binding) return place.operands < 2;
    return place.syntax >= Syntax::wrapper && place.syntax <= Syntax::pattern;
  }

  // The grammar of C++ reads `vector<int> v(n)` as a function with a parameter of the type n.
  bool is_variable_taken_for_type(int32_t node) const {
    const Outline::Place& place = outline_[node];
    return place.end == node + 1 && outline_.tokens(node).size() == 1 &&
           declared_.contains(key_of(place.function, outline_.tokens(node).front()));
  }

  void visit(int32_t node) {
    const Outline::Place& place = outline_[node];
    Home& home = homes_[node] = home_of(node);
    switch (place.syntax) {
      case Syntax::type:
        if (is_variable_taken_for_type(node)) {
          add_variable(node, outline_.tokens(node).front());
        } else if (place.parent != kNone && homes_[place.parent].declaration == place.parent) {
          homes_[place.parent].type = node;
          add_type(node, kNone);
        } else {
          add_type(node, home.node);
        }
        return;
      case Syntax::constant:
        return add_leaf(node, Role::constant);
      case Syntax::text:
        return add_leaf(node, Role::text);
      case Syntax::name:
      case Syntax::member_name:
        for (const uint32_t token : outline_.tokens(node)) add_name(node, token);
        return;
      default:
        if (!is_wrapper(place)) add_operation(node);
        if (place.syntax == Syntax::declaration) home.declaration = node;
    }
  }

  void add_type(int32_t type, int32_t owner) {
    const std::span<const uint32_t> tokens = outline_.tokens(type, outline_[type].end);
    for (const uint32_t token : tokens.first(std::min(tokens.size(), kMostTypeWords)))
      graph_.mentions.push_back({owner, token, Role::type});
  }

  void add_leaf(int32_t node, Role role) {
    const Home& home = homes_[node];
    const uint64_t what = mix(hash_of(Mark::leaf), static_cast<uint64_t>(role));
    graph_.traits.push_back({home.node, mix(what, home.link)});
    for (const uint32_t token : outline_.tokens(node))
      graph_.mentions.push_back({home.node, token, role});
  }

  void add_name(int32_t node, uint32_t token) {
    const Outline::Place& place = outline_[node];
    const int32_t owner = homes_[node].node;
    if (place.naming == Naming::function) {
      graph_.mentions.push_back({kNone, token, Role::own_name});
    } else if (place.naming == Naming::callee) {
      const bool recurs =
          place.function != kNone && outline_[place.function].name == static_cast<int32_t>(token);
      if (functions_.contains(token)) {
        calls_.emplace_back(owner, token);
        graph_.traits.push_back({owner, hash_of(recurs ? Mark::recursion : Mark::own_callee)});
      }
      if (!recurs) graph_.mentions.push_back({owner, token, Role::callee});
    } else if (place.naming == Naming::member || place.syntax == Syntax::member_name) {
      graph_.mentions.push_back({owner, token, Role::member});
    } else {
      add_variable(node, token);
    }
  }

  void add_variable(int32_t node, uint32_t token) {
    const Outline::Place& place = outline_[node];
    const Home& home = homes_[node];
    const uint64_t local = key_of(place.function, token);
    const uint64_t key = declared_.contains(local) ? local : key_of(kNone, token);
    const bool is_declared = declared_.contains(key);
    const auto [entry, is_new] = variables_.try_emplace(key, std::ssize(graph_.nodes));
    const int32_t variable = entry->second;
    if (is_new) {
      const Mark mark = is_declared ? Mark::variable : Mark::free_name;
      graph_.nodes.push_back({outline_.kind(node), hash_of(mark)});
      if (home.declaration != kNone && homes_[home.declaration].type != kNone && is_declared)
        add_type(homes_[home.declaration].type, variable);
    }
    graph_.mentions.push_back({is_new && !is_declared ? variable : kNone, token,
                               is_declared ? Role::variable : Role::member});
    graph_.links.push_back({variable, home.node, home.link});
  }

  void add_operation(int32_t node) {
    const Outline::Place& place = outline_[node];
    Home& home = homes_[node];
    uint64_t label = mix(2, static_cast<uint64_t>(place.syntax));
    if (place.syntax == Syntax::other) label = hash_bytes(outline_.text(outline_.kind(node)));
    if (place.syntax == Syntax::binding) label = hash_bytes("=");
    if (place.syntax == Syntax::operation && !outline_.tokens(node).empty()) {
      home.rule = operator_of(outline_.text(outline_.tokens(node).front()));
      label = hash_bytes(home.rule.spelling);
      const bool is_unary = place.operands < 2 && !home.rule.spelling.ends_with('=');
      if (is_unary) label = mix(label, 1);
    }
    const auto own = static_cast<int32_t>(graph_.nodes.size());
    graph_.nodes.push_back({outline_.kind(node), label, home.node, home.link});
    graph_.links.push_back({own, home.node, home.link});
    if (home.loops > 0) graph_.traits.push_back({own, mix(hash_of(Mark::loops), home.loops)});
    if (place.syntax == Syntax::loop || place.syntax == Syntax::loop_over)
      home.loops = std::min(home.loops + 1, kDeepestLoop);
    if (place.syntax == Syntax::function && place.name != kNone) functions_[place.name] = own;
    if (place.syntax != Syntax::binding && place.syntax != Syntax::array) home.declaration = kNone;
    home.node = own;
    home.is_own = true;
  }

  const Outline& outline_;
  std::vector<Home> homes_;
  JointGraph graph_;
  std::unordered_set<uint64_t> declared_;            // by key_of
  std::unordered_map<uint64_t, int32_t> variables_;  // their nodes, likewise
  std::unordered_map<uint32_t, int32_t> functions_;  // their nodes, by name
  std::vector<std::pair<int32_t, uint32_t>> calls_;  // of those: the node, and the name
};

}  // namespace

JointGraph join_views(const StoredGraph& tree, const StoredFragment& fragment,
                      std::span<const View> flows, const std::vector<std::string>& strings) {
  const Outline outline(tree, strings);
  Joiner joiner(outline);
  for (const View view : flows) {
    joiner.add_flow(fragment[static_cast<size_t>(view)],
                    view == View::cfg ? kControlLink : kDataLink);
  }
  return joiner.finish();
}

}  // namespace magnet::general
