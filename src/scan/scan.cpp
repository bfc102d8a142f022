#include "scan/scan.h"

#include <algorithm>
#include <optional>

#include "scan/matches.h"
#include "scan/session.h"
#include "scan/weak_clones.h"

namespace magnet::scan {
namespace {

// Of the way from the model's own threshold to 1.
constexpr double kWeakStrictness = 0.995;

Thresholds choose_thresholds(const Options& options, const Session& session) {
  const double near = options.threshold.value_or(session.model->threshold);
  if (session.is_general && !options.weak_threshold)
    return {near, std::max(kLeastWeakScore, options.threshold.value_or(0)),
            /*weighs_neighbours=*/true};
  return {near, options.weak_threshold.value_or(near + kWeakStrictness * (1 - near))};
}

}  // namespace

Result scan_trees(const Options& options, World& world) {
  std::optional<Baseline> baseline;
  if (!options.baseline.empty()) baseline = Baseline::read(options.baseline);
  Result result;
  std::vector<Copies> sets;
  std::vector<Match> matches;
  work_on_trees(options, world, result, [&](Session& session) {
    sets = gather_copies(result.inventory.functions, options);
    for (const Copies& set : sets) result.compared += set.size();
    if (session.model != nullptr) result.thresholds = choose_thresholds(options, session);
    matches = find_matches(sets, options, result.thresholds, session, result.inventory.skipped);
  });
  if (world.communicator().rank() != 0) return result;

  Inventory& inventory = result.inventory;
  std::ranges::sort(inventory.skipped, {},
                    [](const Notice& notice) { return std::pair(notice.file, notice.line); });
  const Kinship kinship(sets, matches, options.weakest);
  const std::vector<BlockCopies> blocks = find_blocks(inventory, kinship, options, result.pieces);
  result.findings = list_pairs(sets, matches, blocks, kinship, options);
  std::vector<ClonePair>& pairs = result.findings.pairs;
  result.duplication = measure_duplication(inventory, pairs);
  if (options.makes_baseline) {
    result.todays_baseline.emplace(pairs);
    if (result.thresholds) result.todays_baseline->add_all_functions(sets);
  }
  if (baseline) result.known_pairs = baseline->remove_known(pairs, sets);
  fold_into_groups(result.findings, options.weakest, result.pieces);
  return result;
}

}  // namespace magnet::scan
