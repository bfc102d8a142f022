// The part of results.h that writes the trainer's config, and so needs LibTorch.

#include <fmt/format.h>

#include "sweep/results.h"
#include "train/config.h"

namespace magnet::sweep {

Results Results::collect(const Plan& plan, const SweepFolder& folder, Journal& journal) {
  // A slow worker may overwrite a later worker's tables. It then finds the journal changed, and
  // writes again, so the last tables are always the newest.
  for (History history = journal.read();;) {
    Results results(plan, std::move(history));
    folder.publish(kResultsName, results.trials_csv());
    folder.publish(kLeaderboardName, results.leaderboard_csv());
    if (results.has_winner()) {
      folder.publish(kBestConfigName, results.best_config());
    } else {
      std::filesystem::remove(folder.path() / kBestConfigName);
    }
    history = journal.read();
    if (history == results.history_) return results;
  }
}

std::string Results::best_config() const {
  const Standing& best = leaderboard_.front();
  TrainConfig config(plan_.inherited_settings(best.candidate, plan_.rungs() - 1));
  config.seed = plan_.seeds.front();
  config.out.clear();
  return fmt::format(
      "# Written by `magnet sweep`: candidate {}, with validation {} {:.4f} over {} seed(s).\n{}",
      best.candidate, plan_.metric_title(), best.mean_figure, best.seeds, config.schema.to_yaml());
}

}  // namespace magnet::sweep
