#include "graphs/semantic/ssa_construction.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "graphs/oversized.h"
#include "graphs/syntax_tree.h"

namespace magnet {
namespace {

using Form = ssa::Value::Form;
using Indices = std::vector<uint32_t>;
constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

// The steps that can be reached and where each leads, past those that only pass control on.
std::vector<Indices> useful_successors(const Function& function, std::span<const Edge> control,
                                       std::vector<bool>& reached) {
  const size_t steps = function.steps.size();
  std::vector<Indices> next(steps);
  for (const auto [from, to] : control) next[from].push_back(to);
  Indices landing(steps, kNone);
  const auto land = [&](uint32_t step) {
    Indices passed;
    for (; landing[step] == kNone; step = next[step].front()) {
      landing[step] = step;  // an empty loop ends the walk where it began
      if (!function.steps[step].code.empty() || next[step].size() != 1) break;
      passed.push_back(step);
    }
    for (const uint32_t skipped : passed) landing[skipped] = landing[step];
    return landing[step];
  };

  std::vector<Indices> useful(steps);
  reached.assign(steps, false);
  reached[0] = true;
  for (Indices pending = {0}; !pending.empty();) {
    const uint32_t step = pending.back();
    pending.pop_back();
    Indices& targets = useful[step];
    for (const uint32_t successor : next[step]) targets.push_back(land(successor));
    std::ranges::sort(targets);
    targets.erase(std::ranges::unique(targets).begin(), targets.end());
    for (const uint32_t target : targets) {
      if (!reached[target]) pending.push_back(target);
      reached[target] = true;
    }
  }
  return useful;
}

// Each block is first numbered by itself, with a phi for every variable that it reads before it
// writes it. Those phis then ask the blocks before for their operands, and the ones that turn out
// to have a single source are replaced by it (after Braun et al., without the recursion).
class Construction {
 public:
  Construction(std::span<const Function> functions, size_t index, size_t max_edges)
      : functions_(functions), source_(functions[index]), max_phis_(4 * max_edges) {}

  ssa::Function run(std::span<const Edge> control) {
    out_.name = source_.name;
    out_.line = source_.syntax != nullptr ? source_.syntax->line : 0;
    form_blocks(control);
    for (size_t next = 0; next < phis_.size(); ++next) {
      const Phi phi = phis_[next];
      for (const uint32_t before : predecessors_[phi.block]) {
        const uint32_t operand = current(before, phi.variable);
        out_.values[phi.value].operands.push_back(operand);
      }
    }
    remove_trivial_phis();
    return std::move(out_);
  }

 private:
  struct Phi {
    uint32_t value, block, variable;
  };

  void form_blocks(std::span<const Edge> control) {
    std::vector<bool> reached;
    const std::vector<Indices> next = useful_successors(source_, control, reached);
    Indices ways_in(next.size());
    std::vector<bool> follows_branch(next.size());
    for (const Indices& targets : next) {
      for (const uint32_t target : targets) {
        ++ways_in[target];
        if (targets.size() > 1) follows_branch[target] = true;
      }
    }
    Indices leaders, block_of(next.size(), kNone);
    for (uint32_t step = 0; step < next.size(); ++step) {
      if (!reached[step] || (ways_in[step] == 1 && !follows_branch[step])) continue;
      block_of[step] = leaders.size();
      leaders.push_back(step);
    }
    out_.blocks.resize(leaders.size());
    predecessors_.resize(leaders.size());
    for (uint32_t block = 0; block < leaders.size(); ++block) {
      uint32_t step = leaders[block];
      for (add_step(step, block); next[step].size() == 1 && block_of[next[step][0]] == kNone;) {
        add_step(step = next[step][0], block);
      }
      for (const uint32_t target : next[step]) {
        out_.blocks[block].successors.push_back(block_of[target]);
        predecessors_[block_of[target]].push_back(block);
      }
    }
  }

  void add_step(uint32_t index, uint32_t block) {
    const Step& step = source_.steps[index];
    Indices results;
    for (const Operation& operation : step.code) {
      ssa::Value value{.detail = std::string(operation.detail),
                       .type = std::string(operation.type),
                       .line = step.node.line};
      for (const uint32_t operand : operation.operands) value.operands.push_back(results[operand]);
      switch (operation.form) {
        case Operation::Form::read:
          variables_.try_emplace(operation.variable, &operation);
          results.push_back(current(block, operation.variable));
          continue;
        case Operation::Form::write:
          results.push_back(assign(block, operation, value.operands.front()));
          continue;
        case Operation::Form::copy:
          results.push_back(value.operands.front());
          continue;
        case Operation::Form::constant:
          value.form = Form::constant;
          value.detail = operation.word;
          break;
        case Operation::Form::input:
          value.form = Form::input;
          if (index == 0) out_.parameters.push_back(out_.values.size());
          break;
        case Operation::Form::call:
          name_call(step, operation, value);
          break;
        case Operation::Form::compute:
          value.kind = operation.word;
          value.returns = step.returns_value && &operation == &step.code.back();
          break;
      }
      if (value.form == Form::operation) out_.blocks[block].values.push_back(out_.values.size());
      results.push_back(add(std::move(value)));
    }
  }

  void name_call(const Step& step, const Operation& call, ssa::Value& value) const {
    for (const uint32_t callee : step.callees) {
      if (functions_[callee].name == call.word) value.callees.push_back(callee);
    }
    value.detail.clear();
    value.first_argument = call.has_receiver ? 1 : 0;
    value.kind = !value.callees.empty() ? ssa::kCall
                 : call.detail.empty()  ? fmt::format("{}()", call.word)
                                        : fmt::format("{}.{}()", call.detail, call.word);
  }

  uint32_t assign(uint32_t block, const Operation& write, uint32_t result) {
    variables_.try_emplace(write.variable, &write);
    ssa::Value& value = out_.values[result];
    if (value.name.empty() && value.form != Form::constant) {
      value.name = write.word;
      value.type = write.type;
    }
    return latest_[key(block, write.variable)] = result;
  }

  // The variable's value so far in the block, which is its last once the block is numbered.
  uint32_t current(uint32_t block, uint32_t variable) {
    const auto [entry, is_new] = latest_.try_emplace(key(block, variable), out_.values.size());
    if (!is_new) return entry->second;
    if (phis_.size() == max_phis_) throw Oversized(max_phis_, "live variables over all blocks");
    if (block > 0) phis_.push_back({entry->second, block, variable});
    const Operation& mention = *variables_.at(variable);
    // What reaches the entry was captured, or comes along a path that cannot be taken.
    return add({.form = block > 0 ? Form::phi : Form::input,
                .kind = "phi",
                .type = std::string(mention.type),
                .name = std::string(mention.word)});
  }

  void remove_trivial_phis() {
    Indices replacement(out_.values.size());
    std::iota(replacement.begin(), replacement.end(), 0);
    const auto resolve = [&](uint32_t value) {
      while (replacement[value] != value)
        value = replacement[value] = replacement[replacement[value]];
      return value;
    };
    std::ranges::stable_sort(phis_, {}, &Phi::block);
    const auto is_trivial = [&](const Phi& phi) {
      uint32_t source = kNone;
      for (const uint32_t operand : out_.values[phi.value].operands) {
        const uint32_t value = resolve(operand);
        if (value == phi.value) continue;
        if (source != kNone && source != value) return false;
        source = value;
      }
      if (source != kNone) replacement[phi.value] = source;
      return source != kNone;
    };
    while (std::erase_if(phis_, is_trivial) > 0) {
    }
    for (ssa::Value& value : out_.values) {
      for (uint32_t& operand : value.operands) operand = resolve(operand);
    }
    for (auto phi = phis_.rbegin(); phi != phis_.rend(); ++phi) {
      Indices& values = out_.blocks[phi->block].values;
      values.insert(values.begin(), phi->value);
    }
  }

  uint32_t add(ssa::Value value) {
    out_.values.push_back(std::move(value));
    return out_.values.size() - 1;
  }

  static uint64_t key(uint32_t block, uint32_t variable) {
    return uint64_t{block} << 32 | variable;
  }

  std::span<const Function> functions_;
  const Function& source_;
  size_t max_phis_;
  ssa::Function out_;
  std::vector<Indices> predecessors_;
  std::vector<Phi> phis_;
  std::unordered_map<uint64_t, uint32_t> latest_;
  std::unordered_map<uint32_t, const Operation*> variables_;  // one that has its name and type
};

}  // namespace

ssa::Function construct_ssa(std::span<const Function> functions, size_t index,
                            std::span<const Edge> control, size_t max_edges) {
  return Construction(functions, index, max_edges).run(control);
}

}  // namespace magnet
