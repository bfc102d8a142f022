#include "graphs/fragment.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "graphs/control_flow.h"
#include "graphs/data_flow.h"
#include "graphs/front_end.h"
#include "graphs/lowered.h"
#include "graphs/oversized.h"
#include "graphs/semantic/llvm_reader.h"

namespace magnet {
namespace {

Graph& view_of(Views& views, View view) {
  return views[static_cast<size_t>(view)];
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
      out.calls.push_back({{0, options.basic_blocks ? block_of[step] : step, step}, callee});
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
      const uint32_t site = starts[index] + call.nodes[static_cast<size_t>(view)];
      const bool takes_values = !functions[call.callee].steps.front().accesses.empty();
      if (view == View::cfg || takes_values) add_edge(site, starts[call.callee]);
      for (const uint32_t from : returns[call.callee]) add_edge(from, site);
    }
  }
  normalise_edges(whole.edges);
  return whole;
}

void add_semantic_graph(std::string_view source, Lowered& lowered, const GraphOptions& options,
                        ParsedFragment& fragment) {
  const auto go_without = [&](ParseStatus refusal, const char* reason) {
    if (options.semantic == Semantic::required || !front_end(options.language).has_source()) {
      fragment = {refusal, reason, {}, {}};
    } else {
      fragment.why_no_semantic_graph = reason;
    }
  };
  try {
    Graph graph =
        link_semantic_graph(lower_to_ssa(source, lowered, options), options.max_flow_edges);
    if (graph.nodes.size() - count_variables(graph) > options.max_ast_nodes) {
      throw Oversized(options.max_ast_nodes, "semantic nodes");
    }
    view_of(fragment.views, View::semantic) = std::move(graph);
    fragment.status = lowered.status;
    fragment.reason = lowered.reason;
  } catch (const Uncompilable& fault) {
    go_without(ParseStatus::uncompilable, fault.what());
  } catch (const Oversized& limit) {
    go_without(ParseStatus::oversized, limit.what());
  }
}

}  // namespace

ParsedFragment parse_fragment(std::string_view source, const GraphOptions& options) try {
  Lowered lowered = lower(source, options, options.max_ast_nodes);
  ParsedFragment fragment{lowered.status, lowered.reason, {}, {}};
  if (fragment.status == ParseStatus::unparsable) return fragment;
  const bool is_ir = !front_end(options.language).has_source();
  if (is_ir || options.semantic != Semantic::none) {
    add_semantic_graph(source, lowered, options, fragment);
  }
  if (is_ir) fragment.signature = clone_signature(view_of(fragment.views, View::semantic));
  if (is_ir || !has_graphs(fragment.status)) return fragment;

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

ParsedFunctions parse_semantic_functions(std::string_view source, const GraphOptions& given,
                                         Variant variant) try {
  GraphOptions options = given;
  options.semantic = Semantic::required;
  Lowered lowered = lower(source, options, std::numeric_limits<size_t>::max());
  if (!has_graphs(lowered.status)) return {lowered.status, lowered.reason, {}};
  const std::vector<ssa::Function> functions = lower_to_ssa(source, lowered, options);
  ParsedFunctions parsed{lowered.status, lowered.reason, {}};
  for (const ssa::Function& function : functions) {
    FunctionGraphs& graphs = parsed.functions.emplace_back();
    graphs.name = function.name;
    graphs.line = function.line;
    try {
      std::vector<SemanticCall> calls;
      view_of(graphs.views, View::semantic) =
          as_variant(semantic_graph_of(function, options.max_flow_edges, calls), variant);
      for (const auto [node, callee] : calls) graphs.calls.push_back({{0, 0, 0, node}, callee});
    } catch (const Oversized& limit) {
      graphs.refusal = limit.what();
    }
  }
  return parsed;
} catch (const Uncompilable& fault) {
  return {ParseStatus::uncompilable, fault.what(), {}};
} catch (const Oversized& limit) {
  return {ParseStatus::oversized, limit.what(), {}};
}

}  // namespace magnet
