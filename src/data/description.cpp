#include "data/description.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <vector>

#include "data/store/manifest.h"

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

template <class... Cells>
Row row(const Cells&... cells) {
  return {fmt::to_string(cells)...};
}

std::string table(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& cells : rows) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string text = "\n";
  for (const Row& cells : rows) {
    text += fmt::format("{:<{}}", cells[0], widths[0]);
    for (size_t i = 1; i < cells.size(); ++i) text += fmt::format("  {:>{}}", cells[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string contents_as_text(const std::filesystem::path& folder, const Manifest& manifest) {
  std::string text = fmt::format("{}: {} fragments\n", folder.string(), manifest.fragments);
  const auto note = [&](uint64_t count, std::string_view what, std::string_view file) {
    if (count > 0) text += fmt::format("{}: {}, listed in {}\n", what, count, file);
  };
  std::vector<Row> rows = {row("split", "pairs", "clones")};
  rows[0].insert(rows[0].end(), kCloneTypeNames.begin(), kCloneTypeNames.end());
  rows[0].emplace_back("lost");
  const bool has_members = std::ranges::any_of(
      manifest.splits, [](const StoredSplit& split) { return split.info.members > 0; });
  if (has_members) rows[0].insert(rows[0].end(), {"members", "classes"});
  uint64_t lost = 0;
  for (const StoredSplit& split : manifest.splits) {
    Row& cells = rows.emplace_back(row(split.info.name, split.info.pairs, split.info.clones));
    for (const uint64_t count : split.info.types) cells.push_back(fmt::to_string(count));
    cells.push_back(fmt::to_string(split.info.lost_pairs));
    if (has_members) {
      cells.push_back(fmt::to_string(split.info.members));
      cells.push_back(fmt::to_string(split.info.class_count));
    }
    lost += split.info.lost_pairs;
  }
  note(manifest.recovered, "kept despite errors", kRecoveredName);
  note(manifest.lost_functions, "functions lost to those errors", kRecoveredName);
  note(manifest.skipped, "skipped fragments", kSkippedName);
  note(manifest.without_semantic_graph, "kept without a semantic graph", kNoSemanticGraphName);
  note(lost, "lost pairs", kLostPairsName);
  if (manifest.pairs_between_splits > 0) {
    text += fmt::format("pairs that fell between the splits: {}\n", manifest.pairs_between_splits);
  }
  return text + table(rows);
}

std::string sizes_as_text(const std::vector<GraphSize>& sizes) {
  std::vector<Row> rows = {
      row("graphs", "fragments", "mean nodes", "mean edges", "kinds", "tokens")};
  for (const GraphSize& size : sizes) {
    const auto mean = [&](double sum) { return fmt::format("{:.1f}", sum / size.fragments); };
    rows.push_back(row(size.name, size.fragments, mean(size.nodes), mean(size.edges), size.kinds,
                       size.tokens));
  }
  return sizes.empty() ? "" : table(rows);
}

std::string audit_as_text(const Audit& audit) {
  std::vector<Row> within = {row("within", "fragments", "repeated", "contradictory", "self-pairs",
                                 "F1 from ids", "F1 of all clones")};
  for (const SplitAudit& split : audit.splits) {
    within.push_back(row(split.name, split.fragments, split.repeated_pairs,
                         split.contradictory_pairs, split.self_pairs,
                         fmt::format("{:.3f}", split.id_guesser_f1),
                         fmt::format("{:.3f}", split.all_clones_f1)));
  }
  std::vector<Row> shared = {
      row("shared", "fragments", "twins", "classes", "pairs", "contradictory")};
  for (const SplitOverlap& overlap : audit.overlaps) {
    shared.push_back(row(fmt::format("{} with {}", overlap.later, overlap.earlier),
                         overlap.fragments, overlap.twins, overlap.classes, overlap.pairs,
                         overlap.contradictory_pairs));
  }
  return table(within) + (audit.overlaps.empty() ? "" : table(shared));
}

Json audit_as_json(const Audit& audit) {
  Json json = {{"splits", Json::object()}, {"overlaps", Json::array()}};
  for (const SplitAudit& split : audit.splits) {
    json["splits"][split.name] = {{"fragments", split.fragments},
                                  {"repeated_pairs", split.repeated_pairs},
                                  {"contradictory_pairs", split.contradictory_pairs},
                                  {"self_pairs", split.self_pairs},
                                  {"id_guesser_f1", split.id_guesser_f1},
                                  {"all_clones_f1", split.all_clones_f1}};
  }
  for (const SplitOverlap& overlap : audit.overlaps) {
    json["overlaps"].push_back({{"earlier", overlap.earlier},
                                {"later", overlap.later},
                                {"fragments", overlap.fragments},
                                {"twins", overlap.twins},
                                {"classes", overlap.classes},
                                {"pairs", overlap.pairs},
                                {"contradictory_pairs", overlap.contradictory_pairs}});
  }
  return json;
}

}  // namespace

std::string describe_dataset(const std::filesystem::path& folder, const std::optional<Audit>& audit,
                             const std::vector<GraphSize>& sizes, bool as_json) {
  const Manifest manifest = read_manifest(folder);
  if (!as_json)
    return contents_as_text(folder, manifest) + sizes_as_text(sizes) +
           (audit ? audit_as_text(*audit) : "");
  Json json = summarize(manifest);
  for (const GraphSize& size : sizes) {
    json["graphs"][size.name] = {{"fragments", size.fragments},
                                 {"nodes", size.nodes},
                                 {"edges", size.edges},
                                 {"kinds", size.kinds},
                                 {"tokens", size.tokens}};
  }
  if (audit) json["audit"] = audit_as_json(*audit);
  return json.dump(2) + '\n';
}

}  // namespace magnet
