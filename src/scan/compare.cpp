#include "scan/compare.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "data/fragment_list.h"
#include "eval/metrics.h"
#include "graphs/front_end.h"
#include "models/feeder.h"
#include "scan/reader.h"

namespace magnet::scan {
namespace {

constexpr int64_t kQueriesShownAtOnce = 256;

ParsedFragment parse_snippet(const LoadedModel& model, const Snippet& snippet,
                             const Compiler& compiler) {
  GraphOptions options = graph_options_for(model, snippet.language);
  const FrontEnd& language = front_end(snippet.language);
  if (!language.has_source() && options.semantic == Semantic::none) {
    throw InputError("{} is {}, and the model reads source code", snippet.name, language.title);
  }
  const std::string folder = snippet.file.empty() ? "" : absolute(snippet.file).parent_path();
  options.header_folder = folder;
  options.compiler = &compiler;
  ParsedFragment parsed = parse_fragment(snippet.code, options);
  if (!has_graphs(parsed.status)) {
    throw InputError("{} cannot be read as {}: {}", snippet.name, language.title, parsed.reason);
  }
  return parsed;
}

// One view of one side: each node's row in the batch, and its line, or zero.
struct LinedNodes {
  int64_t first_row;
  std::vector<int64_t> lines;
};

std::vector<Attended> attention_by_line(const CrossAttention& attention, const LinedNodes& from,
                                        const LinedNodes& to) {
  const auto rows_of = [](const at::Tensor& all, const LinedNodes& nodes) {
    return all.narrow(0, nodes.first_row, std::ssize(nodes.lines)).to(at::kCPU, at::kFloat);
  };
  const at::Tensor queries = rows_of(attention.queries, from), keys = rows_of(attention.keys, to);
  const auto [to_lines, line_of_key] = at::_unique(at::tensor(to.lines), true, true);
  std::map<int64_t, std::vector<int64_t>> nodes_by_line;
  for (size_t node = 0; node < from.lines.size(); ++node) {
    if (from.lines[node] > 0) nodes_by_line[from.lines[node]].push_back(node);
  }
  std::vector<Attended> attended;
  for (const auto& [line, nodes] : nodes_by_line) {
    const at::Tensor shares = at::zeros({to_lines.size(0)});
    for (const at::Tensor& some : at::tensor(nodes).split(kQueriesShownAtOnce)) {
      const at::Tensor logits = at::einsum("qhs,khs->hqk", {queries.index_select(0, some), keys});
      shares.index_add_(0, line_of_key, logits.softmax(2).mean(0).sum(0));
    }
    shares.masked_fill_(to_lines == 0, -1);
    const at::Tensor best = shares.argmax();
    if (to_lines[best].item<int64_t>() == 0) continue;
    attended.push_back({static_cast<uint32_t>(line),
                        static_cast<uint32_t>(to_lines[best].item<int64_t>()),
                        shares[best].item<double>() / static_cast<double>(nodes.size())});
  }
  return attended;
}

// The nodes of the CFG and the DFG are statements, so these views say most.
size_t view_to_show(const std::vector<View>& views) {
  for (const View wanted : {View::cfg, View::dfg}) {
    const auto found = std::ranges::find(views, wanted);
    if (found != views.end()) return found - views.begin();
  }
  return 0;
}

LinedNodes lined_nodes(const Packer& packer, const PairBatch& batch, uint32_t side,
                       const ParsedFragment& parsed) {
  const size_t shown = view_to_show(packer.views());
  const View view = packer.views()[shown];
  LinedNodes nodes{batch.graphs.offsets[side * packer.views().size() + shown], {}};
  for (int64_t node = 0; node < packer.node_count(side, view); ++node) {
    nodes.lines.push_back(parsed.views[static_cast<size_t>(view)].nodes[node].line);
  }
  return nodes;
}

}  // namespace

Comparison compare(const LoadedModel& model, const std::array<Snippet, 2>& snippets,
                   const Compiler& compiler, bool with_attention) {
  const std::array parsed = {parse_snippet(model, snippets[0], compiler),
                             parse_snippet(model, snippets[1], compiler)};
  Comparison comparison{.type = classify_clone(parsed[0].signature, parsed[1].signature)};
  FragmentList list;
  std::set<Language> languages;
  for (const size_t side : {0, 1}) {
    list.add(parsed[side]);
    languages.insert(language_as_known(model, snippets[side].file, snippets[side].language));
    if (!snippets[side].warning.empty()) {
      log_warning("{}", comparison.warnings.emplace_back(snippets[side].warning));
    }
    if (parsed[side].status != ParseStatus::recovered) continue;
    log_warning("{}", comparison.warnings.emplace_back(
                          fmt::format("{}: {}", snippets[side].name, parsed[side].reason)));
  }
  std::ranges::move(warn_of_languages(model, languages), std::back_inserter(comparison.warnings));

  const at::NoGradGuard no_gradients;
  const Model& network = *model.detector.model;
  const Dataset data(std::move(list));
  const Packer packer(data, model.detector.vocabulary, model.detector.config->inputs());
  const Feeder feeder(packer, model.runtime.placement());
  const std::array pair = {Pair{0, 1}};
  const FragmentLayout layout = packer.lay_out(pair);
  const at::Tensor states = network.encode(feeder.graphs(layout.fragments));
  const PairBatch batch = feeder.pairs(pair, layout);
  comparison.score = network.score({states}, batch).clamp(-1, 1).item<float>();
  if (!std::isfinite(comparison.score)) throw std::runtime_error("the model's score is not finite");
  comparison.clone = is_reported(comparison.score, model.threshold);
  if (!with_attention) return comparison;

  const CrossAttention attention =
      network.matches() ? network.cross_attention(states, batch) : CrossAttention();
  if (!attention.queries.defined()) throw InputError("this model has no cross-attention to show");
  const LinedNodes first = lined_nodes(packer, batch, 0, parsed[0]);
  const LinedNodes second = lined_nodes(packer, batch, 1, parsed[1]);
  comparison.attention = {attention_by_line(attention, first, second),
                          attention_by_line(attention, second, first)};
  return comparison;
}

}  // namespace magnet::scan
