#include "graphs/data_flow.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "graphs/control_flow.h"
#include "graphs/oversized.h"

namespace magnet {
namespace {

using Mode = Access::Mode;

struct Site {
  uint32_t step;
  Access access;
};

uint32_t variable_of(const Site& site) {
  return site.access.place.variable;
}

// Bit i stands for the i-th definition of a batch.
using Definitions = uint64_t;
constexpr size_t kBatchSize = 64;

// Reaching definitions for one machine word of definitions at a time. That keeps the memory linear
// in the function, where a bit set a step would make it quadratic.
class Batch {
 public:
  // `sites` are all accesses to the variables of `definitions`, which point into them.
  Batch(std::span<const Site> sites, std::span<const Site* const> definitions, size_t steps)
      : definitions_(definitions), effects_(steps) {
    size_t next = 0;
    for (const Site& site : sites) {
      Effect& effect = effects_[site.step];
      if (site.access.mode == Mode::read) effect.read |= touched_by(site) & ~effect.killed;
      if (site.access.mode == Mode::write) {
        const Definitions overwritten = touched_by(site);
        effect.killed |= overwritten;
        effect.made &= ~overwritten;
      }
      if (next < definitions.size() && definitions[next] == &site) {
        effect.made |= Definitions{1} << next++;
      }
    }
  }

  // Steps are numbered in the order of execution, so a sweep carries definitions all the way
  // forward, and only a back edge calls for another.
  void propagate(std::span<const Edge> control) {
    for (bool again = true; again;) {
      again = false;
      for (const auto [from, to] : control) {
        const Effect& effect = effects_[from];
        const Definitions leaving = effect.made | (effect.arriving & ~effect.killed);
        again |= to <= from && (leaving & ~effects_[to].arriving) != 0;
        effects_[to].arriving |= leaving;
      }
    }
  }

  void add_edges(std::vector<Edge>& edges, size_t max_edges) const {
    for (uint32_t step = 0; step < effects_.size(); ++step) {
      for (Definitions used = effects_[step].arriving & effects_[step].read; used != 0;
           used &= used - 1) {
        edges.push_back({definitions_[std::countr_zero(used)]->step, step});
      }
      if (edges.size() > max_edges) throw Oversized(max_edges, "DFG edges");
    }
  }

 private:
  struct Effect {
    Definitions read = 0;  // before the step itself overwrites them
    Definitions killed = 0;
    Definitions made = 0;
    Definitions arriving = 0;
  };

  // The definitions that a read sees, or that a write replaces.
  Definitions touched_by(const Site& site) const {
    const uint32_t member = site.access.place.member;
    const auto same_variable = std::ranges::equal_range(
        definitions_, variable_of(site), {}, [](const Site* other) { return variable_of(*other); });
    if (same_variable.empty()) return 0;
    if (member == Place::kWhole) {
      const Definitions run = ~Definitions{0} >> (kBatchSize - same_variable.size());
      return run << (same_variable.begin() - definitions_.begin());
    }
    Definitions touched = 0;
    for (auto other = same_variable.begin(); other != same_variable.end(); ++other) {
      const uint32_t defined = (*other)->access.place.member;
      if (member == defined || (defined == Place::kWhole && site.access.mode == Mode::read)) {
        touched |= Definitions{1} << (other - definitions_.begin());
      }
    }
    return touched;
  }

  std::span<const Site* const> definitions_;
  std::vector<Effect> effects_;
};

}  // namespace

std::vector<Edge> data_flow(std::span<const Step> steps, std::span<const Edge> control,
                            size_t max_edges) {
  std::vector<Site> sites;
  for (uint32_t step = 0; step < steps.size(); ++step) {
    for (const Access& access : steps[step].accesses) sites.push_back({step, access});
  }
  std::ranges::stable_sort(sites, {}, variable_of);
  std::vector<const Site*> definitions;
  for (const Site& site : sites) {
    if (site.access.mode != Mode::read) definitions.push_back(&site);
  }

  std::vector<Edge> edges;
  for (std::span<const Site* const> left = definitions; !left.empty();) {
    const auto taken = left.first(std::min(left.size(), kBatchSize));
    left = left.subspan(taken.size());
    Batch batch({std::ranges::lower_bound(sites, variable_of(*taken.front()), {}, variable_of),
                 std::ranges::upper_bound(sites, variable_of(*taken.back()), {}, variable_of)},
                taken, steps.size());
    batch.propagate(control);
    batch.add_edges(edges, max_edges);
  }
  normalise_edges(edges);
  return edges;
}

}  // namespace magnet
