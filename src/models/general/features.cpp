#include "models/general/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/hash.h"
#include "base/random.h"
#include "models/general/joint_graph.h"
#include "models/inputs/offset.h"
#include "models/inputs/packing.h"
#include "models/inputs/sub_tokens.h"

namespace magnet::general {
namespace {

// The row of every word that the vocabulary lacks.
constexpr int32_t kRareWord = 0;
constexpr size_t kLettersInAGram = 4;
constexpr size_t kMostLetters = 16;

enum class Stream : uint8_t { tokens, bag, renaming };

struct Word {
  std::string text;
  int32_t row;
};

struct Term {
  int32_t row = kRareWord;
  Role role = Role::structure;
  uint64_t hash = 0;
  std::string_view word = {};  // empty for a compound and for structure
  int32_t count = 0;
};

// The work on one instance.
class Description {
 public:
  Description(const Dataset& data, const StringRows& rows, const FeatureOptions& options,
              std::optional<uint64_t> seed, std::string_view hidden_name)
      : strings_(data.strings()),
        rows_(rows),
        options_(options),
        seed_(seed),
        hidden_name_(hidden_name),
        hides_variables_(draws(Stream::renaming, 0, options.rename_share)) {}

  void add_nodes(const JointGraph& graph, Interior& interior) {
    std::vector<std::vector<int32_t>> words(graph.nodes.size()), traits(graph.nodes.size());
    for (const auto& [node, token, role] : graph.mentions) {
      if (node == kNone || hides(token, role)) continue;
      for (const Word& word : words_of(token)) {
        if (word.row != kRareWord) words[node].push_back(word.row);
      }
    }
    for (const auto& [node, hash] : graph.traits) traits[node].push_back(bucket(hash));
    SparseRows& nodes = interior.nodes;
    const auto add_rows = [&](std::span<const int32_t> rows, double weight) {
      nodes.columns.insert(nodes.columns.end(), rows.begin(), rows.end());
      nodes.weights.resize(nodes.columns.size(), weight);
    };
    for (size_t node = 0; node < graph.nodes.size(); ++node) {
      const JointGraph::Node& own = graph.nodes[node];
      add_rows(std::array{rows_.kind_row(own.kind), bucket(own.label)}, 1);
      for (const auto* some : {&words[node], &traits[node]})
        add_rows(*some, 1 / std::sqrt(static_cast<double>(std::max<size_t>(1, some->size()))));
      nodes.offsets.push_back(as_offset(nodes.columns.size()));
    }
    interior.node_offsets.push_back(as_offset(nodes.offsets.size() - 1));
  }

  void count_words(const JointGraph& graph) {
    for (const auto& [node, token, role] : graph.mentions) {
      if (hides(token, role)) continue;
      const std::vector<Word>& words = words_of(token);
      uint64_t whole = 0;
      for (const Word& word : words) {
        const uint64_t hash = hash_bytes(word.text);
        whole = mix(whole, hash);
        // The 2 of x2 says nothing.
        const bool is_name = role != Role::constant && role != Role::text;
        if (role == Role::variable && word.text.front() <= '9') continue;
        count({word.row, role, hash, word.text});
        if (is_name && words.size() > 1 && &word == &words.back() && role != Role::variable)
          count({kRareWord, Role::compound, whole});
      }
    }
  }

  // Each operation with its callee and constants, alone and under one and two ancestors.
  void count_structure(const JointGraph& graph) {
    std::vector<uint64_t> detailed;
    detailed.reserve(graph.nodes.size());
    for (const JointGraph::Node& node : graph.nodes) detailed.push_back(node.label);
    for (const auto& [node, token, role] : graph.mentions) {
      if (node == kNone || role != Role::constant || hides(token, role)) continue;
      const Word& number = words_of(token).front();
      if (number.row != kRareWord) detailed[node] += hash_bytes(number.text);
    }
    const auto note = [&](uint64_t hash) { count({bucket(hash), Role::structure, hash}); };
    for (size_t at = 0; at < graph.nodes.size(); ++at) {
      const JointGraph::Node& node = graph.nodes[at];
      note(detailed[at]);
      if (node.parent == kNone) continue;
      const JointGraph::Node& parent = graph.nodes[node.parent];
      note(mix(detailed[at], detailed[node.parent]));
      if (parent.parent != kNone)
        note(mix(mix(mix(node.label, node.link), parent.label), graph.nodes[parent.parent].label));
    }
  }

  void add_terms(PackedGraphs& packed) const {
    SparseRows& features = packed.features;
    for (const Term& term : terms_) {
      const double weight = 1 + std::log(term.count);
      const bool in_bag =
          term.row != kRareWord && !draws(Stream::bag, term.hash, options_.bag_dropout);
      if (term.role == Role::structure && !in_bag) continue;
      if (term.role != Role::structure) spell(term, weight, packed);
      features.columns.push_back(term.row);
      features.weights.push_back(in_bag ? weight : 0);
      packed.interior.roles.push_back(static_cast<int32_t>(term.role));
    }
    features.offsets.push_back(as_offset(features.columns.size()));
  }

 private:
  bool draws(Stream stream, uint64_t value, double share) const {
    return seed_ &&
           Random(mix(mix(*seed_, static_cast<uint64_t>(stream)), value)).fraction() < share;
  }

  bool hides(uint32_t token, Role role) const {
    return (role == Role::variable && hides_variables_) || strings_[token] == hidden_name_ ||
           draws(Stream::tokens, token, options_.token_dropout);
  }

  int32_t bucket(uint64_t hash) const {
    return rows_.first_bucket() + static_cast<int32_t>(hash % options_.buckets);
  }

  const std::vector<Word>& words_of(uint32_t token) {
    std::vector<Word>& words = words_[token];
    if (!words.empty()) return words;
    const std::span<const int32_t> rows = rows_.token_rows(token);
    for (std::string& text : split_sub_tokens(strings_[token])) {
      const int32_t row = rows[words.size()];
      words.push_back({std::move(text), row < rows_.first_bucket() ? row : kRareWord});
    }
    return words;
  }

  void count(const Term& term) {
    const auto [entry, is_new] =
        places_.try_emplace(mix(term.hash, static_cast<uint64_t>(term.role)), terms_.size());
    if (is_new) terms_.push_back(term);
    ++terms_[entry->second].count;
  }

  // Half of a word's weight goes to its runs of letters, so that `sorted` is near `sorting`.
  void spell(const Term& term, double weight, PackedGraphs& packed) const {
    Interior& interior = packed.interior;
    const auto add = [&](uint64_t hash, double value) {
      const size_t row = packed.features.offsets.size() - 1;
      interior.spelt_terms.push_back(as_offset(packed.features.columns.size()));
      interior.spelt_places.push_back(
          as_offset(row * options_.lexical_width + (hash >> 1) % options_.lexical_width));
      interior.spelt_values.push_back((hash & 1) != 0 ? value : -value);
    };
    const bool has_grams = term.word.size() >= kLettersInAGram - 1 && term.word.front() >= 'a';
    if (!has_grams) return add(term.hash, weight);
    const std::string marked = "^" + std::string(term.word.substr(0, kMostLetters));
    const size_t grams = marked.size() - kLettersInAGram + 1;
    add(term.hash, weight * std::sqrt(0.5));
    for (size_t at = 0; at < grams; ++at) {
      add(hash_bytes(std::string_view(marked).substr(at, kLettersInAGram), 1),
          weight * std::sqrt(0.5 / static_cast<double>(grams)));
    }
  }

  const std::vector<std::string>& strings_;
  const StringRows& rows_;
  const FeatureOptions& options_;
  std::optional<uint64_t> seed_;
  std::string_view hidden_name_;
  bool hides_variables_;
  std::unordered_map<uint32_t, std::vector<Word>> words_;
  std::unordered_map<uint64_t, size_t> places_;  // among terms_
  std::vector<Term> terms_;
};

// Each in both directions, by a counting sort on where it ends.
void add_links(const JointGraph& graph, TypedEdges& edges) {
  const int32_t first_node = as_offset(edges.offsets.size() - 1);
  std::vector<size_t> next(graph.nodes.size() + 1);
  next[0] = edges.sources.size();
  for (const JointGraph::Link& link : graph.links) {
    ++next[link.from + 1];
    ++next[link.to + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (const size_t end : std::span(next).subspan(1)) edges.offsets.push_back(as_offset(end));
  edges.sources.resize(next.back());
  edges.types.resize(next.back());
  const auto add = [&](int32_t source, int32_t target, int32_t type) {
    edges.sources[next[target]] = first_node + source;
    edges.types[next[target]++] = type;
  };
  for (const auto [from, to, type] : graph.links) {
    add(from, to, type);
    add(to, from, type + kLinkTypes);
  }
}

class JointFeatures final : public Featuriser {
 public:
  JointFeatures(const Dataset& data, const StringRows& rows, FeatureOptions options)
      : data_(data), rows_(rows), options_(std::move(options)) {}

  int64_t work(const Instance& instance) const override {
    // A joint graph has about half of the tree's nodes.
    return (instance.kept_nodes(data_.node_count(instance.fragment, View::ast)) + 1) / 2;
  }

  void add(const Instance& instance, std::optional<uint64_t> dropout_seed,
           PackedGraphs& packed) const override {
    const JointGraph graph = graph_of(instance);
    const std::string_view hidden_name =
        instance.hides_name ? std::string_view(data_.fragment_name(instance.fragment)) : "";
    Description description(data_, rows_, options_,
                            instance.only_name ? std::nullopt : dropout_seed, hidden_name);
    description.add_nodes(graph, packed.interior);
    add_links(graph, packed.interior.edges);
    description.count_words(graph);
    if (!instance.only_name) description.count_structure(graph);
    description.add_terms(packed);
  }

 private:
  JointGraph graph_of(const Instance& instance) const {
    const auto fragment = data_.fragment(instance.fragment);
    const StoredGraph& tree = (*fragment)[static_cast<size_t>(View::ast)];
    if (instance.kept == 1 && !instance.only_name)
      return join_views(tree, *fragment, options_.flows, data_.strings());
    const StoredGraph part = altered_graph(tree, instance, data_);
    if (!instance.only_name) return join_views(part, *fragment, options_.flows, data_.strings());
    JointGraph title;
    title.nodes.push_back({part.kinds.front(), hash_bytes("title")});
    for (const uint32_t token : part.tokens) title.mentions.push_back({0, token, Role::own_name});
    return title;
  }

  const Dataset& data_;
  const StringRows& rows_;
  FeatureOptions options_;
};

}  // namespace

std::unique_ptr<Featuriser> make_featuriser(const Dataset& data, const StringRows& rows,
                                            FeatureOptions options) {
  return std::make_unique<JointFeatures>(data, rows, std::move(options));
}

}  // namespace magnet::general
