#pragma once

namespace magnet {

// The files of a run folder, besides kModelFileName and the checkpoints.
inline constexpr const char* kConfigFileName = "config.yaml";
inline constexpr const char* kMetricsFileName = "metrics.jsonl";
inline constexpr const char* kValidationFileName = "validation.jsonl";
inline constexpr const char* kResultsFileName = "results.json";
inline constexpr const char* kMistakesFileName = "mistakes.json";
inline constexpr const char* kJobsFileName = "jobs.jsonl";
inline constexpr const char* kEventsFolderName = "tensorboard";
inline constexpr const char* kLeaseName = ".lease";

}  // namespace magnet
