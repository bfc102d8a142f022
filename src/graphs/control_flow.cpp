#include "graphs/control_flow.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include "graphs/oversized.h"

namespace magnet {
namespace {

// A step or, past the last step, a junction: a place where paths meet that is no node itself.
using Point = uint32_t;
constexpr Point kNowhere = std::numeric_limits<Point>::max();

// Where an exception goes that no handler takes: the nearest cleanup, or else the function's end.
constexpr LabelId kUnwindLabel = 0;

class FlowBuilder {
 public:
  FlowBuilder(const Function& function, size_t max_edges)
      : steps_(function.steps.size()), max_edges_(max_edges), points_(steps_) {
    add_function_body(function.body);
    link(here_, steps_ - 1);
  }

  // Follows the links from each step through junctions to the next steps.
  std::vector<Edge> edges() {
    std::ranges::sort(links_);
    std::vector<uint32_t> first_link(points_ + 1);
    for (const Edge& edge : links_) ++first_link[edge.from + 1];
    for (Point point = 0; point < points_; ++point) first_link[point + 1] += first_link[point];

    std::vector<Edge> edges;
    std::vector<Point> seen_from(points_, kNowhere);
    std::vector<Point> pending;
    for (Point step = 0; step < steps_; ++step) {
      for (pending = {step}; !pending.empty();) {
        const Point point = pending.back();
        pending.pop_back();
        for (uint32_t index = first_link[point]; index < first_link[point + 1]; ++index) {
          const Point next = links_[index].to;
          if (std::exchange(seen_from[next], step) == step) continue;
          if (next < steps_) {
            edges.push_back({step, next});
          } else {
            pending.push_back(next);
          }
        }
      }
      if (edges.size() > max_edges_) throw Oversized(max_edges_, "CFG edges");
    }
    std::ranges::sort(edges);
    return edges;
  }

  void operator()(const Run& run) {
    link(std::exchange(here_, run.step), run.step);
    if (run.may_throw && !guards_.empty()) link(here_, guards_.back().any_exception);
  }

  void operator()(const Label& label) {
    const Point point = target(label.id);
    targets_[label.id].placed = true;
    link(std::exchange(here_, point), point);
  }

  void operator()(const Jump& jump) {
    if (here_ != kNowhere) link(std::exchange(here_, kNowhere), target(jump.target));
  }

  void operator()(const Throw& thrown) {
    for (const Guard& guard : guards_ | std::views::reverse) {
      if (guard.handlers.empty()) break;
      for (const auto& [handler, start] : guard.handlers) {
        link(here_, start);
        if (std::ranges::find_first_of(handler->types, thrown.types) != handler->types.end()) {
          here_ = kNowhere;
          return;
        }
      }
    }
    (*this)(Jump{kUnwindLabel});
  }

  void operator()(const If& branch) {
    Point after = kNowhere;
    for (const If::Arm& arm : branch.arms) {
      add(arm.test);
      const Point tested = here_;
      add(arm.body);
      gather(after, std::exchange(here_, tested));
    }
    add(branch.otherwise);
    gather(after, here_);
    here_ = after;
  }

  void operator()(const Loop& loop) {
    const Point start = points_++;
    link(std::exchange(here_, start), start);
    add(loop.test);
    const Point tested = here_;
    add(loop.rest);
    link(here_, start);
    here_ = loop.endless ? kNowhere : tested;
  }

  void operator()(const Switch& choice) {
    Point undecided = std::exchange(here_, kNowhere);
    for (const Switch::Case& option : choice.cases) {
      const Point falling = std::exchange(here_, undecided);
      add(option.pattern);
      if (option.guarded) undecided = join(undecided, here_);
      here_ = join(falling, here_);
      add(option.body);
    }
    if (!choice.exhaustive) here_ = join(here_, undecided);
  }

  // The cleanup exists once. Every way out of the statement enters it, and it leads on to each.
  void operator()(const Try& attempt) {
    if (attempt.cleanup.empty()) return add_with_handlers(attempt);
    Targets outer = std::exchange(targets_, {});
    guards_.push_back({target(kUnwindLabel), {}});
    add_with_handlers(attempt);
    guards_.pop_back();
    const Targets inner = std::exchange(targets_, std::move(outer));

    const bool completes = here_ != kNowhere;

    for (const auto& [label, way_out] : inner) {
      if (!way_out.placed) here_ = join(here_, way_out.point);
    }
    add(attempt.cleanup);
    const Point cleaned = here_;
    for (const auto& [label, way_out] : inner) {
      here_ = cleaned;
      if (label == kUnwindLabel) {
        (*this)(Throw{});
      } else if (!way_out.placed) {
        (*this)(Jump{label});
      }
    }
    here_ = completes ? cleaned : kNowhere;
  }

  void operator()(const Closures& closures) {
    const Point before = here_;
    Point after = kNowhere;
    gather(after, before);
    for (const Block& body : closures.bodies) {
      here_ = before;
      add_function_body(body);
      gather(after, here_);
    }
    here_ = after;
  }

 private:
  struct Target {
    Point point = kNowhere;
    bool placed = false;
  };
  using Targets = std::map<LabelId, Target>;

  // The handlers of an enclosing try statement or, if there are none, its cleanup.
  struct Guard {
    Point any_exception;
    std::vector<std::pair<const Try::Handler*, Point>> handlers;
  };

  void add(const Block& block) {
    for (const Statement& statement : block) std::visit(*this, statement.form);
  }

  void add_function_body(const Block& body) {
    Targets outer_targets = std::exchange(targets_, {});
    std::vector<Guard> outer_guards = std::exchange(guards_, {});
    add(body);
    for (const auto& [label, way_out] : targets_) {
      if (!way_out.placed) here_ = join(here_, way_out.point);
    }
    targets_ = std::move(outer_targets);
    guards_ = std::move(outer_guards);
  }

  void add_with_handlers(const Try& attempt) {
    if (attempt.handlers.empty()) {
      add(attempt.body);
      return add(attempt.otherwise);
    }
    Guard guard{points_++, {}};
    for (const Try::Handler& handler : attempt.handlers) {
      guard.handlers.emplace_back(&handler, points_++);
      link(guard.any_exception, guard.handlers.back().second);
    }
    guards_.push_back(guard);
    add(attempt.body);
    guards_.pop_back();
    add(attempt.otherwise);
    Point after = kNowhere;
    gather(after, here_);
    for (const auto& [handler, start] : guard.handlers) {
      here_ = start;
      add(handler->body);
      gather(after, here_);
    }
    here_ = after;
  }

  Point target(LabelId label) {
    Point& point = targets_[label].point;
    if (point == kNowhere) point = points_++;
    return point;
  }

  void link(Point from, Point to) {
    if (from == kNowhere) return;
    // Throws times handlers is the one product here; all else adds a few links a statement.
    if (links_.size() / 4 > max_edges_ + steps_) throw Oversized(max_edges_, "CFG edges");
    links_.push_back({from, to});
  }

  // Leads `from` into a junction that is made on first use.
  void gather(Point& junction, Point from) {
    if (from != kNowhere && junction == kNowhere) junction = points_++;
    link(from, junction);
  }

  Point join(Point first, Point second) {
    Point junction = kNowhere;
    gather(junction, first);
    gather(junction, second);
    return junction;
  }

  Point steps_;
  size_t max_edges_;
  Point points_;
  Point here_ = 0;  // what control has just left; nowhere after a jump
  std::vector<Edge> links_;
  Targets targets_;  // of jumps since the innermost cleanup or closure began
  std::vector<Guard> guards_;
};

}  // namespace

std::vector<Edge> control_flow(const Function& function, size_t max_edges) {
  return FlowBuilder(function, max_edges).edges();
}

std::vector<uint32_t> merge_basic_blocks(Graph& cfg) {
  const size_t count = cfg.nodes.size();
  std::vector<uint32_t> successors(count);
  std::vector<uint32_t> predecessors(count);
  for (const Edge& edge : cfg.edges) {
    ++successors[edge.from];
    ++predecessors[edge.to];
  }
  const auto is_inner = [&](const Edge& edge) {
    return successors[edge.from] == 1 && predecessors[edge.to] == 1 && edge.from != 0 &&
           edge.from < edge.to && edge.to != count - 1;
  };
  std::vector<Point> follows(count, kNowhere);
  for (const Edge& edge : cfg.edges) {
    if (is_inner(edge)) follows[edge.to] = edge.from;
  }

  Graph merged;
  std::vector<uint32_t> block_of(count);
  for (size_t index = 0; index < count; ++index) {
    Node& node = cfg.nodes[index];
    if (follows[index] == kNowhere) {
      block_of[index] = merged.nodes.size();
      merged.nodes.push_back(std::move(node));
    } else {
      block_of[index] = block_of[follows[index]];
      Node& block = merged.nodes[block_of[index]];
      block.kind = "basic_block";
      std::ranges::move(node.tokens, std::back_inserter(block.tokens));
    }
  }
  for (const Edge& edge : cfg.edges) {
    if (!is_inner(edge)) merged.edges.push_back({block_of[edge.from], block_of[edge.to]});
  }
  normalise_edges(merged.edges);
  cfg = std::move(merged);
  return block_of;
}

void normalise_edges(std::vector<Edge>& edges) {
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
}

}  // namespace magnet
