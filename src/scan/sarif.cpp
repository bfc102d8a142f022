#include <fmt/format.h>

#include <cctype>
#include <map>
#include <ostream>

#include "base/hash.h"
#include "base/json_line.h"
#include "scan/output.h"

namespace magnet::scan {
namespace {

using Sarif = nlohmann::ordered_json;

constexpr std::array<std::string_view, kCloneTypeNames.size()> kRuleTexts = {
    "An exact copy of other code, but for layout and comments",
    "A copy of other code, with other names or literals",
    "A copy of other code, in which at least 90% is unchanged",
    "A copy of other code, in which at least 70% is unchanged",
    "A function that shares half of its structure with another, and may do the same job",
    "A function that is written differently from another, and may do the same job"};

// RFC 3986.
std::string as_uri(std::string_view path) {
  std::string uri;
  for (const unsigned char byte : path) {
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                          std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a message, brackets would make a link, and braces a placeholder.
std::string as_message(std::string_view text) {
  std::string message;
  for (const char letter : text) {
    if (letter == '[' || letter == ']' || letter == '\\') message += '\\';
    message.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return message;
}

const char* base_id_of(size_t tree) {
  return tree == 0 ? "SRCROOT" : "OTHERROOT";
}

// Viewers resolve paths from the repository's root, which is where CI runs a scan of `src`.
std::filesystem::path path_to(const std::filesystem::path& tree) {
  const std::filesystem::path plain = tree.lexically_normal();
  return plain.is_relative() && *plain.begin() != ".." && plain != "." ? plain : "";
}

Sarif location_of(const Result& result, const SourceFile& file, uint32_t start, uint32_t end) {
  Sarif physical = {{"artifactLocation",
                     {{"uri", as_uri((path_to(result.trees[file.tree]) / file.path).string())},
                      {"uriBaseId", base_id_of(file.tree)}}}};
  if (start > 0) physical["region"] = {{"startLine", start}, {"endLine", end}};
  return {{"physicalLocation", std::move(physical)}};
}

// `repeat` counts the results with the same fingerprint, from 1.
Sarif result_of(const Result& result, const ClonePair& pair, size_t repeat) {
  const Stretch &a = pair.a->stretch, &b = pair.b->stretch;
  Sarif related = location_of(result, *pair.b->file, b.start, b.end);
  related["id"] = 1;
  const std::string text =
      fmt::format("{} and [{}](1) are clones of type {}, with score {:.3f}.",
                  as_message(describe_name(*pair.a)), as_message(describe_name(*pair.b)),
                  name_of(pair.type), pair.score);
  return {{"ruleId", name_of(pair.type)},
          {"ruleIndex", fmt::underlying(pair.type)},
          {"level", pair.type <= CloneType::st3 ? "warning" : "note"},
          {"message", {{"text", text}}},
          {"locations", Sarif::array({location_of(result, *pair.a->file, a.start, a.end)})},
          {"relatedLocations", Sarif::array({std::move(related)})},
          {"partialFingerprints",
           {{"magnetClone/v1", fmt::format("{}:{}", to_hex(pair.fingerprint), repeat)}}},
          {"properties",
           {{"score", pair.score}, {"kind", pair.a->kind_name()}, {"group", pair.group}}}};
}

Sarif invocation_of(const Result& result) {
  Sarif notifications = Sarif::array();
  for (const std::string& warning : result.warnings) {
    notifications.push_back({{"level", "warning"}, {"message", {{"text", as_message(warning)}}}});
  }
  for (const auto* notices : {&result.inventory.skipped, &result.inventory.lost}) {
    for (const auto& [file, line, reason] : *notices) {
      notifications.push_back(
          {{"level", "warning"},
           {"message", {{"text", as_message(reason)}}},
           {"locations", Sarif::array({location_of(result, *file, line, line)})}});
    }
  }
  return {{"executionSuccessful", true}, {"toolExecutionNotifications", std::move(notifications)}};
}

}  // namespace

void print_sarif(std::ostream& out, const Result& result) {
  Sarif rules, bases, results = Sarif::array();
  for (size_t type = 0; type < kRuleTexts.size(); ++type) {
    rules.push_back(
        {{"id", kCloneTypeNames[type]}, {"shortDescription", {{"text", kRuleTexts[type]}}}});
  }
  for (size_t tree = 0; tree < result.trees.size(); ++tree) {
    const auto base = canonical(path_to(result.trees[tree]).empty() ? result.trees[tree] : ".");
    bases[base_id_of(tree)]["uri"] = "file://" + as_uri((base / "").string());
  }
  // Viewers take some thousands of results, and a group's links name each of its members.
  std::map<uint64_t, size_t> repeats;
  for (const CloneGroup& group : result.findings.groups) {
    for (const ClonePair& link : group.links) {
      results.push_back(result_of(result, link, ++repeats[link.fingerprint]));
    }
  }
  Sarif run;
  run["tool"]["driver"] = {
      {"name", "magnet"}, {"version", MAGNET_VERSION}, {"rules", std::move(rules)}};
  run["originalUriBaseIds"] = std::move(bases);
  run["invocations"].push_back(invocation_of(result));
  run["results"] = std::move(results);
  out << json_line({{"$schema",
                     "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                     "sarif-schema-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Sarif::array({std::move(run)})}});
}

}  // namespace magnet::scan
