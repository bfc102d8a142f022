#include "scan/baseline.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json_line.h"
#include "base/printable.h"
#include "scan/components.h"

namespace magnet::scan {
namespace {

using Side = Baseline::Side;

constexpr const char* kBaselineKey = "magnet_baseline";
constexpr int kBaselineVersion = 1;
constexpr const char* kFunctionsKey = "functions";
constexpr size_t kShortHashDigits = 10;

std::string short_hash_of(const Piece& function) {
  return to_hex(function.stretch.shape).substr(0, kShortHashDigits);
}

std::map<std::string, size_t> count_by_short_hash(const std::vector<Copies>& sets) {
  std::map<std::string, size_t> counts;
  for (const Copies& set : sets) counts[short_hash_of(*set[0])] += set.size();
  return counts;
}

// A line for each first two digits, so that a new function changes one line.
std::string functions_as_text(const std::map<std::string, size_t>& counts) {
  std::map<std::string, std::vector<std::string>> by_start;
  for (const auto& [hash, count] : counts)
    by_start[hash.substr(0, 2)].push_back(fmt::format("\"{}\":{}", hash, count));
  std::vector<std::string> lines;
  lines.reserve(by_start.size());
  for (const auto& [start, entries] : by_start)
    lines.push_back(fmt::to_string(fmt::join(entries, ",")));
  return fmt::format(",\"{}\":{{\n{}\n}}", kFunctionsKey, fmt::join(lines, ",\n"));
}

std::vector<const Piece*> sides_of(const std::vector<ClonePair>& pairs) {
  std::set<const Piece*, decltype(&lies_before)> pieces(lies_before);
  for (const ClonePair& pair : pairs) pieces.insert({pair.a, pair.b});
  return {pieces.begin(), pieces.end()};
}

Side side_of(const Piece& piece) {
  return {printable(piece.file->path),
          printable(piece.name),
          to_hex(piece.stretch.exact),
          to_hex(piece.stretch.shape),
          {},
          piece.kind == Kind::block};
}

std::string name_key(const Side& side) {
  return side.file + '\n' + side.name;
}

// From the surest sign that two are the same code to the weakest. The last is for a constructor
// whose class was renamed with its file.
constexpr std::array<std::string (*)(const Side&), 4> kSideKeys = {
    [](const Side& side) { return name_key(side) + '\n' + side.exact; }, name_key,
    [](const Side& side) { return side.exact; }, [](const Side& side) { return side.shape; }};

// For each of `now`, the one of `known` that it was, or null. No two get the same.
std::vector<const Side*> trace_sides(const std::vector<Side>& now, const std::vector<Side>& known) {
  std::vector<const Side*> origins(now.size());
  std::vector<bool> is_taken(known.size());
  for (const auto key_of : kSideKeys) {
    std::map<std::pair<bool, std::string>, std::deque<size_t>> free;
    for (size_t i = 0; i < known.size(); ++i) {
      if (!is_taken[i]) free[{known[i].is_block, key_of(known[i])}].push_back(i);
    }
    for (size_t i = 0; i < now.size(); ++i) {
      const auto same = free.find({now[i].is_block, key_of(now[i])});
      if (origins[i] != nullptr || same == free.end() || same->second.empty()) continue;
      origins[i] = &known[same->second.front()];
      is_taken[same->second.front()] = true;
      same->second.pop_front();
    }
  }
  return origins;
}

}  // namespace

Baseline::Baseline(const std::vector<ClonePair>& pairs) {
  Components components;
  for (const ClonePair& pair : pairs) components.join(pair.a, pair.b);
  // Named by content, so that a new group changes no other line of the file.
  std::unordered_map<const Piece*, uint64_t> group_names;
  const std::vector<const Piece*> pieces = sides_of(pairs);
  for (const Piece* piece : pieces) {
    uint64_t& name = group_names.try_emplace(components.root_of(piece), UINT64_MAX).first->second;
    name = std::min(name, piece->stretch.exact);
  }
  for (const Piece* piece : pieces) {
    sides_.emplace_back(side_of(*piece)).group = to_hex(group_names.at(components.root_of(piece)));
  }
}

void Baseline::add_all_functions(const std::vector<Copies>& sets) {
  functions_ = count_by_short_hash(sets);
}

Baseline Baseline::read(const std::filesystem::path& file) try {
  if (!std::filesystem::exists(file)) {
    throw InputError("the baseline {} does not exist: make it with --write-baseline",
                     file.string());
  }
  const nlohmann::json all = nlohmann::json::parse(read_file(file));
  if (all.at(kBaselineKey) != kBaselineVersion) {
    throw InputError("the baseline {} is from another version: make it again with --write-baseline",
                     file.string());
  }
  Baseline baseline;
  for (const nlohmann::json& one : all.at("clones")) {
    baseline.sides_.push_back({one.at("file"), one.at("name"), one.at("exact"), one.at("shape"),
                               one.at("group"), one.at("kind") == "block"});
  }
  if (all.contains(kFunctionsKey)) all.at(kFunctionsKey).get_to(baseline.functions_.emplace());
  return baseline;
} catch (const nlohmann::json::exception& fault) {
  throw InputError("{} is not a baseline, or is damaged: {}", file.string(), fault.what());
}

void Baseline::check_place(const std::filesystem::path& file) {
  if (file.empty() || !std::filesystem::exists(file)) return;
  // One that a merge has damaged may be written again.
  const std::string content = read_file(file);
  if (!content.empty() && content.find(fmt::format("\"{}\"", kBaselineKey)) == std::string::npos) {
    throw InputError("cannot write {}: it exists, and is not a baseline", file.string());
  }
}

std::string Baseline::to_text() const {
  std::vector<std::string> lines;
  for (const auto& [file, name, exact, shape, group, is_block] : sides_) {
    lines.push_back(json_line({{"file", file},
                               {"name", name},
                               {"kind", is_block ? "block" : "function"},
                               {"exact", exact},
                               {"shape", shape},
                               {"group", group}}));
    lines.back().pop_back();
  }
  return fmt::format("{{\"{}\":{},\"clones\":[\n{}\n]{}}}\n", kBaselineKey, kBaselineVersion,
                     fmt::join(lines, ",\n"), functions_ ? functions_as_text(*functions_) : "");
}

size_t Baseline::remove_known(std::vector<ClonePair>& pairs,
                              const std::vector<Copies>& sets) const {
  const std::vector<const Piece*> pieces = sides_of(pairs);
  std::vector<Side> now;
  std::unordered_map<const Piece*, size_t> index_of;
  for (const Piece* piece : pieces) {
    index_of[piece] = now.size();
    now.push_back(side_of(*piece));
  }
  const std::vector<const Side*> origins = trace_sides(now, sides_);
  std::set<std::string> known_code;
  std::map<std::string, std::set<std::string>> function_groups;  // by file and name
  for (const Side& side : sides_) {
    known_code.insert(side.exact);
    if (!side.is_block) function_groups[name_key(side)].insert(side.group);
  }

  // Two known copies that have drifted apart may still share blocks.
  const auto were_in_copies = [&](const Side& a, const Side& b) {
    const auto of_a = function_groups.find(name_key(a)), of_b = function_groups.find(name_key(b));
    return a.is_block && of_a != of_b && of_a != function_groups.end() &&
           of_b != function_groups.end() &&
           std::ranges::any_of(of_a->second,
                               [&](const auto& group) { return of_b->second.contains(group); });
  };
  const std::map<std::string, size_t> counts_now = count_by_short_hash(sets);
  const auto was_there = [&](const Piece& function) {
    if (!functions_) return false;
    const auto earlier = functions_->find(short_hash_of(function));
    return earlier != functions_->end() && counts_now.at(earlier->first) <= earlier->second;
  };
  return std::erase_if(pairs, [&](const ClonePair& pair) {
    if (pair.type > CloneType::t2 && was_there(*pair.a) && was_there(*pair.b)) return true;
    const size_t a = index_of.at(pair.a), b = index_of.at(pair.b);
    if (were_in_copies(now[a], now[b])) return true;
    if (origins[a] == nullptr || origins[b] == nullptr) return false;
    return origins[a]->group == origins[b]->group ||
           (known_code.contains(now[a].exact) && known_code.contains(now[b].exact));
  });
}

}  // namespace magnet::scan
