#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "data/split_info.h"
#include "data/store/array_file.h"

namespace magnet {

inline constexpr std::string_view kManifestName = "manifest.json";
inline constexpr std::string_view kIndexName = "index.h5";
inline constexpr std::string_view kSkippedName = "skipped.jsonl";
inline constexpr std::string_view kRecoveredName = "recovered.jsonl";
inline constexpr std::string_view kNoSemanticGraphName = "no_semantic_graph.jsonl";
inline constexpr std::string_view kLostPairsName = "lost_pairs.jsonl";
// The folder that exists from the start of preprocessing to its end.
inline constexpr std::string_view kUnfinishedName = "unfinished";

// One file of a data set.
struct FileEntry {
  std::string name;
  uint64_t count = 0;  // of its fragments or pairs
  uint64_t bytes = 0;
  uint64_t checksum = 0;  // of those bytes
  uint64_t content = 0;   // a hash of its arrays
  uint64_t recipe = 0;    // a hash of all that it was made from
};

void to_json(nlohmann::ordered_json& json, const FileEntry& entry);
void from_json(const nlohmann::ordered_json& json, FileEntry& entry);

// Each throws an InputError that names the file unless it is as the entry says.
void check_size(const std::filesystem::path& folder, const FileEntry& entry);
void check_bytes(const std::filesystem::path& folder, const FileEntry& entry);

struct StoredSplit {
  SplitInfo info;
  // The classes that a split by class gave it.
  std::vector<std::string> classes;
  std::vector<FileEntry> shards;
};

struct Manifest {
  uint32_t version = kDataFormatVersion;
  uint64_t recipe = 0;
  std::string options;  // a JSON object
  uint64_t fragments = 0;
  uint64_t recovered = 0;
  uint64_t lost_functions = 0;  // within those
  uint64_t skipped = 0;
  uint64_t without_semantic_graph = 0;  // stored fragments for which one was tried
  // Listed pairs that a new split by fragment or by class put in none of its parts.
  uint64_t pairs_between_splits = 0;
  FileEntry index;
  std::vector<FileEntry> graph_shards;
  std::vector<StoredSplit> splits;

  std::string fingerprint() const;
  std::vector<FileEntry> files() const;
};

// All but the list of files.
nlohmann::ordered_json summarize(const Manifest& manifest);

void write_manifest(const std::filesystem::path& folder, const Manifest& manifest);

// Throws an InputError that says why `folder` is not a finished data set.
Manifest read_manifest(const std::filesystem::path& folder);
Manifest read_manifest_file(const std::filesystem::path& path);

// Whether magnet wrote the file, even if in another version.
bool is_manifest(const std::filesystem::path& path);

}  // namespace magnet
