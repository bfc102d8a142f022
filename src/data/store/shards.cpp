#include "data/store/shards.h"

#include <algorithm>
#include <array>

namespace magnet {
namespace {

constexpr size_t kViews = kViewNames.size();
constexpr size_t kExcerptBytes = 8192;

std::string members_array(const std::string& split) {
  return "members-" + split;
}

// Version 1 has no semantic graphs.
size_t views_in(const ArrayReader& file) {
  return file.version() == 1 ? 3 : kViews;
}

// The elements of an array that belong to one fragment, view by view.
class ViewRanges {
 public:
  ViewRanges(const ArrayReader& shard, const std::vector<uint64_t>& offsets, uint64_t position)
      : shard_(shard) {
    const size_t views = views_in(shard);
    for (size_t view = 0; view <= kViews; ++view) {
      offsets_[view] = offsets.at(position * views + std::min(view, views));
    }
  }

  std::vector<uint32_t> read(const std::string& array) const {
    return shard_.read<uint32_t>(array, offsets_.front(), offsets_.back() - offsets_.front());
  }
  size_t begin(size_t view) const { return offsets_[view] - offsets_.front(); }
  size_t end(size_t view) const { return begin(view + 1); }
  size_t size(size_t view) const { return end(view) - begin(view); }

 private:
  const ArrayReader& shard_;
  std::array<uint64_t, kViews + 1> offsets_{};
};

}  // namespace

uint32_t StringTable::add(const std::string& text) {
  const auto [entry, is_new] = numbers_.try_emplace(text, strings_.size());
  if (is_new) strings_.push_back(text);
  return entry->second;
}

void GraphShardWriter::add(const ParsedFragment& fragment, std::string_view code) {
  statuses_.push_back(static_cast<uint8_t>(fragment.status));
  reasons_.push_back(fragment.reason);
  semantic_faults_.push_back(fragment.why_no_semantic_graph);
  if (!has_graphs(fragment.status)) return;
  variable_counts_.push_back(count_variables(fragment.views[static_cast<size_t>(View::semantic)]));
  for (const Graph& graph : fragment.views) add_graph(graph);
  excerpts_.emplace_back(code.substr(0, kExcerptBytes));
  if (code.size() > kExcerptBytes) excerpts_.back() += "\n[cut short]";
  token_hashes_.push_back(fragment.signature.exact_hash);
  for (const auto* part : {&fragment.signature.tokens, &fragment.signature.lines}) {
    signatures_.insert(signatures_.end(), part->begin(), part->end());
    signature_offsets_.push_back(signatures_.size());
  }
}

void GraphShardWriter::add_graph(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    kinds_.push_back(strings_.add(node.kind));
    token_counts_.push_back(node.tokens.size());
    for (const std::string& token : node.tokens) tokens_.push_back(strings_.add(token));
  }
  for (const Edge& edge : graph.edges) {
    sources_.push_back(edge.from);
    targets_.push_back(edge.to);
  }
  node_offsets_.push_back(kinds_.size());
  token_offsets_.push_back(tokens_.size());
  edge_offsets_.push_back(sources_.size());
}

ArrayImage GraphShardWriter::finish() const {
  ArrayWriter file;
  file.add_strings("string", strings_.strings());
  file.add("node_offsets", node_offsets_);
  file.add("kinds", kinds_);
  file.add("token_counts", token_counts_);
  file.add("token_offsets", token_offsets_);
  file.add("tokens", tokens_);
  file.add("edge_offsets", edge_offsets_);
  file.add("sources", sources_);
  file.add("targets", targets_);
  file.add("statuses", statuses_);
  file.add_strings("reason", reasons_);
  file.add_strings("semantic_fault", semantic_faults_);
  file.add("variable_counts", variable_counts_);
  file.add("token_hashes", token_hashes_);
  file.add("signature_offsets", signature_offsets_);
  file.add("signatures", signatures_);
  file.add_strings("excerpt", excerpts_);
  return file.finish();
}

std::vector<FragmentOutcome> read_outcomes(const ArrayReader& graph_shard) {
  const auto statuses = graph_shard.read<ParseStatus>("statuses");
  const auto reasons = graph_shard.read_strings("reason");
  const auto semantic_faults = graph_shard.read_strings("semantic_fault");
  const auto hashes = graph_shard.read<uint64_t>("token_hashes");
  const auto offsets = graph_shard.read<uint64_t>("signature_offsets");
  const auto signatures = graph_shard.read<uint32_t>("signatures");
  const auto part = [&](size_t number) {
    return std::vector(signatures.data() + offsets[number],
                       signatures.data() + offsets[number + 1]);
  };
  std::vector<FragmentOutcome> outcomes;
  for (size_t i = 0, stored = 0; i < statuses.size(); ++i) {
    outcomes.push_back({statuses[i], reasons[i], {}, semantic_faults[i]});
    if (!has_graphs(statuses[i])) continue;
    CloneSignature& signature = outcomes.back().signature;
    signature.exact_hash = hashes[stored];
    signature.tokens = part(2 * stored);
    signature.lines = part(2 * stored + 1);
    ++stored;
  }
  return outcomes;
}

GraphOffsets::GraphOffsets(const ArrayReader& graph_shard)
    : nodes(graph_shard.read<uint64_t>("node_offsets")),
      tokens(graph_shard.read<uint64_t>("token_offsets")),
      edges(graph_shard.read<uint64_t>("edge_offsets")) {}

StoredFragment read_fragment(const ArrayReader& graph_shard, const GraphOffsets& offsets,
                             uint64_t position, std::span<const uint32_t> string_map) {
  const ViewRanges nodes(graph_shard, offsets.nodes, position);
  const ViewRanges words(graph_shard, offsets.tokens, position);
  const ViewRanges edges(graph_shard, offsets.edges, position);
  const auto kinds = nodes.read("kinds");
  const auto token_counts = nodes.read("token_counts");
  const auto tokens = words.read("tokens");
  const auto sources = edges.read("sources");
  const auto targets = edges.read("targets");

  StoredFragment fragment;
  for (size_t view = 0; view < kViews; ++view) {
    StoredGraph& graph = fragment[view];
    graph.kinds.reserve(nodes.size(view));
    graph.token_offsets.reserve(nodes.size(view) + 1);
    graph.tokens.reserve(words.size(view));
    graph.edges.reserve(edges.size(view));
    graph.token_offsets.push_back(0);
    for (size_t i = nodes.begin(view); i < nodes.end(view); ++i) {
      graph.kinds.push_back(string_map[kinds[i]]);
      graph.token_offsets.push_back(graph.token_offsets.back() + token_counts[i]);
    }
    for (size_t i = words.begin(view); i < words.end(view); ++i) {
      graph.tokens.push_back(string_map[tokens[i]]);
    }
    for (size_t i = edges.begin(view); i < edges.end(view); ++i) {
      graph.edges.push_back({sources[i], targets[i]});
    }
  }
  return fragment;
}

std::string read_excerpt(const ArrayReader& graph_shard, uint64_t position) {
  return graph_shard.has_strings("excerpt") ? graph_shard.read_string("excerpt", position) : "";
}

std::span<const uint32_t> FragmentIndex::string_map(size_t shard) const {
  return {string_maps.data() + string_map_offsets[shard],
          string_maps.data() + string_map_offsets[shard + 1]};
}

void IndexWriter::add_fragment(const std::string& id, const std::string& class_name,
                               const std::string& name, Language language) {
  index_.ids.push_back(id);
  index_.classes.push_back(class_name);
  index_.languages.push_back(language);
  if (name.empty() && index_.names.empty()) return;
  index_.names.resize(index_.ids.size());
  index_.names.back() = name;
}

void IndexWriter::add_members(const std::string& split, std::vector<uint32_t> members) {
  if (!members.empty()) index_.members[split] = std::move(members);
}

void IndexWriter::add_shard(const ArrayReader& graph_shard) {
  for (const std::string& text : graph_shard.read_strings("string")) {
    index_.string_maps.push_back(strings_.add(text));
  }
  index_.string_map_offsets.push_back(index_.string_maps.size());
  for (const uint64_t hash : graph_shard.read<uint64_t>("token_hashes")) {
    index_.token_hashes.push_back(hash);
  }
  for (const uint32_t count : graph_shard.read<uint32_t>("variable_counts")) {
    index_.variable_counts.push_back(count);
  }
  const auto offsets = graph_shard.read<uint64_t>("node_offsets");
  for (size_t i = 1; i < offsets.size(); ++i) {
    index_.node_counts.push_back(offsets[i] - offsets[i - 1]);
  }
}

ArrayImage IndexWriter::finish(bool with_languages) const {
  ArrayWriter file;
  file.add_strings("id", index_.ids);
  file.add_strings("class", index_.classes);
  file.add("token_hashes", index_.token_hashes);
  file.add("node_counts", index_.node_counts);
  file.add("variable_counts", index_.variable_counts);
  file.add_strings("string", strings_.strings());
  file.add("string_maps", index_.string_maps);
  file.add("string_map_offsets", index_.string_map_offsets);
  // Each only where it says something, so that other data sets keep their fingerprints.
  if (!index_.names.empty()) file.add_strings("name", index_.names);
  if (with_languages) file.add("languages", index_.languages);
  for (const auto& [split, members] : index_.members) file.add(members_array(split), members);
  return file.finish();
}

FragmentIndex read_index(const ArrayReader& file, const std::vector<std::string>& splits) {
  FragmentIndex index{.ids = file.read_strings("id"),
                      .classes = file.read_strings("class"),
                      .token_hashes = file.read<uint64_t>("token_hashes"),
                      .node_counts = {},
                      .variable_counts = {},
                      .strings = file.read_strings("string"),
                      .string_maps = file.read<uint32_t>("string_maps"),
                      .string_map_offsets = file.read<uint64_t>("string_map_offsets")};
  const auto counts = file.read<uint32_t>("node_counts");
  const size_t views = views_in(file);
  index.node_counts.resize(index.ids.size() * kViews);
  for (size_t i = 0; i < counts.size(); ++i)
    index.node_counts.at(i / views * kViews + i % views) = counts[i];
  if (file.version() > 1) index.variable_counts = file.read<uint32_t>("variable_counts");
  index.variable_counts.resize(index.ids.size());
  if (file.has_strings("name")) index.names = file.read_strings("name");
  if (file.has("languages")) index.languages = file.read<Language>("languages");
  for (const std::string& split : splits) {
    const std::string array = members_array(split);
    if (file.has(array)) index.members[split] = file.read<uint32_t>(array);
  }
  return index;
}

ArrayImage write_pair_shard(std::span<const Pair> pairs) {
  ArrayWriter file;
  const auto add_column = [&]<class T>(const std::string& name, T Pair::* field) {
    std::vector<std::conditional_t<sizeof(T) == 1, uint8_t, T>> column(pairs.size());
    for (size_t i = 0; i < pairs.size(); ++i) column[i] = static_cast<uint32_t>(pairs[i].*field);
    file.add(name, column);
  };
  add_column("a", &Pair::a);
  add_column("b", &Pair::b);
  add_column("labels", &Pair::clone);
  add_column("types", &Pair::type);
  return file.finish();
}

void append_pairs(const ArrayReader& pair_shard, uint64_t first, uint64_t count,
                  std::vector<Pair>& pairs) {
  const auto a = pair_shard.read<uint32_t>("a", first, count);
  const auto b = pair_shard.read<uint32_t>("b", first, count);
  const auto labels = pair_shard.read<uint8_t>("labels", first, count);
  const auto types = pair_shard.read<CloneType>("types", first, count);
  for (size_t i = 0; i < count; ++i) pairs.push_back({a[i], b[i], labels[i] != 0, types[i]});
}

}  // namespace magnet
