#include "data/store/manifest.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "magnet-dataset";
constexpr std::string_view kRemedy = "copy it again, or rerun `magnet preprocess`";

uint64_t from_hex(const Json& digits) {
  return std::stoull(digits.get<std::string>(), nullptr, 16);
}

StoredSplit parse_split(const std::string& name, const Json& json) {
  StoredSplit split;
  split.info = {name, json.at("pairs"), json.at("clones"), json.at("lost_pairs"), {}};
  for (size_t type = 0; type < kCloneTypeNames.size(); ++type) {
    split.info.types[type] = json.at("types").at(kCloneTypeNames[type]);
  }
  split.info.members = json.value("members", uint64_t{0});
  split.info.class_count = json.value("class_count", uint64_t{0});
  if (json.contains("classes")) json.at("classes").get_to(split.classes);
  json.at("shards").get_to(split.shards);
  return split;
}

Manifest parse_manifest(const Json& json) {
  Manifest manifest;
  manifest.recipe = from_hex(json.at("recipe"));
  manifest.options = json.at("options").dump();
  manifest.fragments = json.at("fragments");
  manifest.recovered = json.at("recovered");
  manifest.lost_functions = json.value("lost_functions", uint64_t{0});
  manifest.skipped = json.at("skipped");
  manifest.version = json.at("version");
  manifest.without_semantic_graph = json.value("without_semantic_graph", uint64_t{0});
  manifest.pairs_between_splits = json.at("pairs_between_splits");
  json.at("index").get_to(manifest.index);
  json.at("graph_shards").get_to(manifest.graph_shards);
  for (const auto& [name, split] : json.at("splits").items()) {
    manifest.splits.push_back(parse_split(name, split));
  }
  if (json.at("fingerprint") != manifest.fingerprint()) {
    throw std::invalid_argument("it does not match its fingerprint");
  }
  return manifest;
}

}  // namespace

void to_json(Json& json, const FileEntry& entry) {
  json = {{"file", entry.name},
          {"count", entry.count},
          {"bytes", entry.bytes},
          {"checksum", to_hex(entry.checksum)},
          {"content", to_hex(entry.content)},
          {"recipe", to_hex(entry.recipe)}};
}

void from_json(const Json& json, FileEntry& entry) {
  entry = {json.at("file"),
           json.at("count"),
           json.at("bytes"),
           from_hex(json.at("checksum")),
           from_hex(json.at("content")),
           from_hex(json.at("recipe"))};
  if (!entry.name.ends_with(".h5") || entry.name.find('/') != std::string::npos) {
    throw std::invalid_argument(fmt::format("{:?} is not the name of a shard", entry.name));
  }
}

void check_size(const fs::path& folder, const FileEntry& entry) {
  const fs::path path = folder / entry.name;
  std::error_code error;
  const uint64_t bytes = fs::file_size(path, error);
  if (error) throw InputError("cannot read {} ({}): {}", path.string(), error.message(), kRemedy);
  if (bytes != entry.bytes) {
    throw InputError("{} is {}: it has {} bytes, and the manifest says {}; {}", path.string(),
                     bytes < entry.bytes ? "truncated" : "damaged", bytes, entry.bytes, kRemedy);
  }
}

void check_bytes(const fs::path& folder, const FileEntry& entry) {
  check_size(folder, entry);
  const fs::path path = folder / entry.name;
  if (hash_bytes(read_file(path)) != entry.checksum) {
    throw InputError("{} is damaged or was replaced: its checksum is not the manifest's; {}",
                     path.string(), kRemedy);
  }
}

std::string Manifest::fingerprint() const {
  std::string facts = fmt::format("{} {} {}", fragments, recovered, skipped);
  for (const FileEntry& file : files()) {
    facts += fmt::format(" {} {} {}", file.name, file.count, file.content);
  }
  for (const StoredSplit& split : splits) {
    const SplitInfo& info = split.info;
    facts += fmt::format(" {} {} {} {} {}", info.name, info.pairs, info.clones, info.lost_pairs,
                         fmt::join(info.types, " "));
  }
  return to_hex(hash_bytes(facts));
}

std::vector<FileEntry> Manifest::files() const {
  std::vector<FileEntry> all = graph_shards;
  all.push_back(index);
  for (const StoredSplit& split : splits) {
    all.insert(all.end(), split.shards.begin(), split.shards.end());
  }
  return all;
}

Json summarize(const Manifest& manifest) {
  Json splits = Json::object();
  for (const StoredSplit& split : manifest.splits) {
    const SplitInfo& info = split.info;
    Json& json = splits[info.name];
    json = {{"pairs", info.pairs}, {"clones", info.clones}, {"lost_pairs", info.lost_pairs}};
    for (size_t type = 0; type < kCloneTypeNames.size(); ++type) {
      json["types"][kCloneTypeNames[type]] = info.types[type];
    }
    json["members"] = info.members;
    json["class_count"] = info.class_count;
    if (!split.classes.empty()) json["classes"] = split.classes;
  }
  return {{"format", kFormatName},
          {"version", manifest.version},
          {"fingerprint", manifest.fingerprint()},
          {"options", Json::parse(manifest.options)},
          {"fragments", manifest.fragments},
          {"recovered", manifest.recovered},
          {"lost_functions", manifest.lost_functions},
          {"skipped", manifest.skipped},
          {"without_semantic_graph", manifest.without_semantic_graph},
          {"pairs_between_splits", manifest.pairs_between_splits},
          {"splits", splits}};
}

void write_manifest(const fs::path& folder, const Manifest& manifest) {
  Json json = summarize(manifest);
  for (const StoredSplit& split : manifest.splits) {
    json["splits"][split.info.name]["shards"] = split.shards;
  }
  json["index"] = manifest.index;
  json["graph_shards"] = manifest.graph_shards;
  json["recipe"] = to_hex(manifest.recipe);
  write_atomically(folder / kManifestName,
                   json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

Manifest read_manifest(const fs::path& folder) {
  if (fs::exists(folder / kManifestName)) return read_manifest_file(folder / kManifestName);
  if (fs::exists(folder / kUnfinishedName)) {
    throw InputError("{} is unfinished: run the same `magnet preprocess` command again",
                     folder.string());
  }
  throw InputError("{} is not a data set ({}): make one with `magnet preprocess SOURCE --out DATA`",
                   folder.string(),
                   fs::exists(folder) ? "it has no manifest.json" : "there is no such folder");
}

Manifest read_manifest_file(const fs::path& path) {
  const auto damaged = [&](const std::exception& error) {
    return InputError("{} is damaged ({}): {}", path.string(), error.what(), kRemedy);
  };
  try {
    const Json json = Json::parse(read_file(path));
    if (!json.is_object() || json.value("format", "") != kFormatName) {
      throw InputError("{} is not the manifest of a magnet data set", path.string());
    }
    if (const uint64_t version = json.at("version"); version < 1 || version > kDataFormatVersion) {
      throw InputError(
          "{} has format version {}, and this magnet reads versions 1 to {}: update magnet, or "
          "rerun "
          "`magnet preprocess`",
          path.string(), version, kDataFormatVersion);
    }
    return parse_manifest(json);
  } catch (const Json::exception& error) {
    throw damaged(error);
  } catch (const std::logic_error& error) {
    throw damaged(error);
  }
}

bool is_manifest(const fs::path& path) {
  // Not parsed, so that a truncated one is still known.
  return fs::is_regular_file(path) &&
         read_file(path).find(fmt::format("{:?}", kFormatName)) != std::string::npos;
}

}  // namespace magnet
