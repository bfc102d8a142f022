#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace magnet {

// Which checkpoints a run folder holds, and which it keeps.

std::filesystem::path checkpoint_path(const std::filesystem::path& run, int64_t step);

// Ascending. Half-written and damaged ones have other names, and do not count.
std::vector<int64_t> checkpoint_steps(const std::filesystem::path& run);

// Keeps the newest `keep`, and the last of `best_steps` up to the oldest of those. So whichever of
// them a run falls back to, the checkpoint of its best model is there too.
void prune_checkpoints(const std::filesystem::path& run, int64_t keep,
                       const std::vector<int64_t>& best_steps);

// Renames it, for the user to look at or delete.
void set_damaged_checkpoint_aside(const std::filesystem::path& run, int64_t step);

void remove_partial_checkpoints(const std::filesystem::path& run);

}  // namespace magnet
