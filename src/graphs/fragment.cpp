#include "graphs/fragment.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>

#include "graphs/control_flow.h"
#include "graphs/data_flow.h"
#include "graphs/java_lowering.h"
#include "graphs/java_parser.h"
#include "graphs/java_renaming.h"
#include "graphs/oversized.h"

namespace magnet {
namespace {

Graph& view_of(Views& views, View view) {
  return views[static_cast<size_t>(view)];
}

// Source in the statement form, and how well it parsed.
struct Lowered {
  ParseStatus status = ParseStatus::clean;
  std::string reason;
  SyntaxTree tree;
  std::vector<Function> functions;
  // Renaming must change neither clone types nor twins.
  std::optional<CloneSignature> signature_before_renaming = std::nullopt;
};

Lowered unparsable(std::string reason) {
  return {ParseStatus::unparsable, std::move(reason), {}, {}};
}

Lowered lower(std::string_view source, const GraphOptions& options, size_t max_nodes) {
  if (source.size() > options.max_source_bytes) throw Oversized(options.max_source_bytes, "bytes");
  if (source.substr(0, 4).find('\0') != std::string_view::npos) {
    return unparsable("it is binary or UTF-16; save it as UTF-8");
  }
  Lowered lowered;
  lowered.tree = parse_java(source, max_nodes);
  if (options.rename_locals) {
    lowered.signature_before_renaming = clone_signature(lowered.tree.root());
    rename_java_locals(lowered.tree);
  }
  const SyntaxTree& tree = lowered.tree;
  if (tree.damage == 0 && tree.root().named_children().empty()) return unparsable("no code");
  lowered.functions = lower_java(tree.root());
  if (tree.damage == 0) return lowered;

  lowered.status = ParseStatus::recovered;
  lowered.reason = "syntax error";
  if (tree.first_error_line > 0)
    lowered.reason += fmt::format(" at line {}", tree.first_error_line);
  // The parser makes loose statements of any text, so only a declared body shows that this is code.
  const auto has_body = [](const SyntaxNode& node) {
    return node.kind.ends_with("_declaration") && node.child("body") != nullptr;
  };
  if (std::ranges::none_of(tree.root().subtree(), has_body)) {
    return unparsable(lowered.reason + ", and no method or class parses");
  }
  return lowered;
}

// Fills in the CFG, the DFG and the calls, using up the nodes of the function's steps.
void add_flow_graphs(Function& function, const GraphOptions& options, FunctionGraphs& out) {
  Graph& cfg = view_of(out.views, View::cfg);
  Graph& dfg = view_of(out.views, View::dfg);
  cfg.edges = control_flow(function, options.max_flow_edges);
  dfg.edges = data_flow(function.steps, cfg.edges, options.max_flow_edges);
  dfg.nodes.reserve(function.steps.size());
  for (Step& step : function.steps) dfg.nodes.push_back(std::move(step.node));
  cfg.nodes = dfg.nodes;
  const auto block_of = options.basic_blocks ? merge_basic_blocks(cfg) : std::vector<uint32_t>();
  for (uint32_t step = 0; step < function.steps.size(); ++step) {
    for (const uint32_t callee : function.steps[step].callees) {
      out.calls.push_back({options.basic_blocks ? block_of[step] : step, step, callee});
    }
  }
}

// Lays one view of the functions end to end. A call leads to the callee's entry, and is led back to
// from its exit (in the CFG) or from each statement that returns a value (in the DFG).
Graph link_functions(const std::vector<Function>& functions, std::vector<FunctionGraphs>& parts,
                     View view, size_t max_edges) {
  std::vector<uint32_t> starts{0};
  std::vector<std::vector<uint32_t>> returns(parts.size());
  for (size_t index = 0; index < parts.size(); ++index) {
    const uint32_t start = starts.back();
    starts.push_back(start + view_of(parts[index].views, view).nodes.size());
    if (view == View::cfg) returns[index].push_back(starts.back() - 1);
    for (uint32_t step = 0; view == View::dfg && step < functions[index].steps.size(); ++step) {
      if (functions[index].steps[step].returns_value) returns[index].push_back(start + step);
    }
  }

  Graph whole;
  whole.nodes.reserve(starts.back());
  const auto add_edge = [&](uint32_t from, uint32_t to) {
    if (whole.edges.size() == max_edges) {
      throw Oversized(max_edges, view == View::cfg ? "CFG edges" : "DFG edges");
    }
    whole.edges.push_back({from, to});
  };
  for (size_t index = 0; index < parts.size(); ++index) {
    Graph& part = view_of(parts[index].views, view);
    std::ranges::move(part.nodes, std::back_inserter(whole.nodes));
    for (const auto [from, to] : part.edges) add_edge(starts[index] + from, starts[index] + to);
    for (const CallSite& call : parts[index].calls) {
      const uint32_t site = starts[index] + (view == View::cfg ? call.cfg_node : call.dfg_node);
      const bool takes_values = !functions[call.callee].steps.front().accesses.empty();
      if (view == View::cfg || takes_values) add_edge(site, starts[call.callee]);
      for (const uint32_t from : returns[call.callee]) add_edge(from, site);
    }
  }
  normalise_edges(whole.edges);
  return whole;
}

}  // namespace

ParsedFragment parse_fragment(std::string_view source, const GraphOptions& options) try {
  Lowered lowered = lower(source, options, options.max_ast_nodes);
  ParsedFragment fragment{lowered.status, std::move(lowered.reason), {}, {}};
  if (fragment.status == ParseStatus::unparsable) return fragment;

  std::vector<Function>& functions = lowered.functions;
  if (functions.empty()) {  // every view needs a node
    std::vector<Step>& steps = functions.emplace_back().steps;
    for (const char* kind : {"entry", "exit"}) steps.emplace_back().node.kind = kind;
  }
  std::vector<FunctionGraphs> parts(functions.size());
  for (size_t index = 0; index < parts.size(); ++index) {
    add_flow_graphs(functions[index], options, parts[index]);
  }
  for (const View view : {View::cfg, View::dfg}) {
    view_of(fragment.views, view) = link_functions(functions, parts, view, options.max_flow_edges);
  }
  view_of(fragment.views, View::ast) = build_ast(lowered.tree.root());
  fragment.signature = lowered.signature_before_renaming
                           ? std::move(*lowered.signature_before_renaming)
                           : clone_signature(lowered.tree.root());
  return fragment;
} catch (const Oversized& limit) {
  return {ParseStatus::oversized, limit.what(), {}, {}};
}

ParsedFunctions parse_functions(std::string_view source, const GraphOptions& options) try {
  Lowered lowered = lower(source, options, std::numeric_limits<size_t>::max());
  ParsedFunctions parsed{lowered.status, std::move(lowered.reason), {}};
  for (Function& function : lowered.functions) {
    FunctionGraphs& graphs = parsed.functions.emplace_back();
    graphs.name = function.name;
    graphs.line = function.syntax->line;
    try {
      if (count_named_nodes(*function.syntax) > options.max_ast_nodes) {
        throw Oversized(options.max_ast_nodes, "syntax nodes");
      }
      add_flow_graphs(function, options, graphs);
      view_of(graphs.views, View::ast) = build_ast(*function.syntax);
    } catch (const Oversized& limit) {
      graphs.views = {};
      graphs.refusal = limit.what();
    }
  }
  return parsed;
} catch (const Oversized& limit) {
  return {ParseStatus::oversized, limit.what(), {}};
}

}  // namespace magnet
