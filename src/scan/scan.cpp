#include "scan/scan.h"

#include <algorithm>
#include <optional>

#include "base/log.h"
#include "scan/matches.h"
#include "scan/session.h"

namespace magnet::scan {
namespace {

// Of the way from the model's own threshold to 1.
constexpr double kWeakStrictness = 0.995;

Thresholds choose_thresholds(const Options& options, double own) {
  const double near = options.threshold.value_or(own);
  return {near, options.weak_threshold.value_or(near + kWeakStrictness * (1 - near))};
}

std::vector<Match> match_sets(const std::vector<Copies>& sets, const Options& options,
                              Session& session, Result& result) {
  if (session.model != nullptr) {
    result.thresholds = choose_thresholds(options, session.model->threshold);
  } else if (options.weakest > CloneType::st3) {
    log_warning("{}",
                result.warnings.emplace_back("no model was named, so this scan goes by syntax "
                                             "alone: it finds exact, renamed and edited "
                                             "copies, but no clones that are written differently "
                                             "(MT3 and T4). --model names one"));
  }
  return find_matches(sets, options, result.thresholds, session, result.inventory.skipped);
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
    matches = match_sets(sets, options, session, result);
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
  if (options.makes_baseline) result.todays_baseline.emplace(pairs);
  if (baseline) result.known_pairs = baseline->remove_known(pairs);
  fold_into_groups(result.findings, options.weakest, result.pieces);
  return result;
}

}  // namespace magnet::scan
