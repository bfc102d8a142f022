#include "objectives/contrast/groups.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/random.h"
#include "eval/class_pairs.h"

namespace magnet {
namespace {

constexpr uint64_t kGroupStream = 0xd4;
constexpr uint64_t kPartStream = 0xd5;

// In an epoch. Otherwise toString and its like would be much of it.
constexpr uint32_t kMostOfOneName = 32;

}  // namespace

void GroupOptions::declare(Schema& schema) {
  schema.list("train.groups", kinds, {"classes", "names", "parts"});
  schema.integer("train.per_class", per_class, 2, 1024);
  schema.real("train.kept_share", kept_share, {.high = 1, .open_low = true});
}

GroupSampler::GroupSampler(const Dataset& data, const std::string& split, GroupOptions options,
                           uint64_t seed)
    : options_(std::move(options)), seed_(seed) {
  if (wants("classes")) {
    for (const std::vector<uint32_t>& members : members_by_class(data, split)) {
      if (members.size() > 1)
        add_group(Kind::classes, static_cast<int32_t>(groups_.size()), members);
    }
  }
  if (groups_.empty()) add_unlabelled(data, split);
  const auto is_stranger = [&](const Group& group) { return group.kin != groups_.front().kin; };
  if (std::ranges::none_of(groups_, is_stranger)) {
    throw InputError(
        "split {} has fewer than two groups of train.groups=[{}]. A class or a name needs two "
        "fragments, and names come from `magnet preprocess --format tree`; configs/adapt.yaml "
        "learns without labels",
        split, fmt::join(options_.kinds, ","));
  }
}

bool GroupSampler::wants(const char* kind) const {
  return std::ranges::count(options_.kinds, kind) > 0;
}

uint32_t GroupSampler::instances_of(const Group& group) {
  if (group.kind == Kind::parts) return 2;
  return group.kind == Kind::names ? std::min(group.size, kMostOfOneName) : group.size;
}

void GroupSampler::add_group(Kind kind, int32_t kin, std::span<const uint32_t> members) {
  groups_.push_back(
      {kind, kin, static_cast<uint32_t>(members_.size()), static_cast<uint32_t>(members.size())});
  members_.insert(members_.end(), members.begin(), members.end());
  instances_in_epoch_ += instances_of(groups_.back());
}

void GroupSampler::add_unlabelled(const Dataset& data, const std::string& split) {
  std::unordered_set<uint64_t> seen;
  std::unordered_map<std::string_view, int32_t> kins;
  std::map<std::pair<std::string_view, int32_t>, std::vector<uint32_t>> namesakes;
  for (const uint32_t fragment : data.members_of(split)) {
    // A copy would be a false negative, or a positive that teaches nothing.
    if (!seen.insert(data.token_hash(fragment)).second) continue;
    const std::string &name = data.fragment_name(fragment), &label = data.fragment_class(fragment);
    const std::string& family = label.empty() ? name : label;
    auto kin = static_cast<int32_t>(fragment);
    if (!family.empty()) kin = kins.try_emplace(family, kin).first->second;
    if (wants("parts")) add_group(Kind::parts, kin, {&fragment, 1});
    // Nobody chose such names as <init> and __init__.
    const bool is_named = !name.empty() && !name.starts_with('<') && !name.ends_with("__");
    if (wants("names") && is_named) namesakes[{name, kin}].push_back(fragment);
  }
  for (const auto& [key, members] : namesakes) {
    if (members.size() > 1) add_group(Kind::names, key.second, members);
  }
}

std::vector<uint32_t> GroupSampler::fragments() const {
  std::vector<uint32_t> all = members_;
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void GroupSampler::lay_out(int64_t epoch) {
  epoch_ = epoch;
  Random random(mix(mix(seed_, kGroupStream), epoch));
  shuffled_ = members_;
  handfuls_.clear();
  for (int32_t number = 0; number < std::ssize(groups_); ++number) {
    const Group& group = groups_[number];
    std::span members = std::span(shuffled_).subspan(group.first, group.size);
    random.shuffle(members);
    // None is left without a positive.
    const int64_t size = instances_of(group);
    const int64_t count = std::min((size + options_.per_class - 1) / options_.per_class, size / 2);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = i * size / count, last = (i + 1) * size / count;
      handfuls_.push_back({number, static_cast<uint32_t>(group.first + first),
                           static_cast<uint32_t>(last - first)});
    }
  }
  random.shuffle(handfuls_);
  int64_t start = 0;
  for (Handful& handful : handfuls_) handful.start = std::exchange(start, start + handful.size);
}

// The second part begins where the first ends, so that they overlap as little as they can.
void GroupSampler::add_parts(uint32_t fragment, GroupedBatch& batch) const {
  const double kept = options_.kept_share;
  const double start = Random(mix(mix(mix(seed_, kPartStream), *epoch_), fragment)).fraction();
  batch.instances.push_back({.fragment = fragment, .copy = 1, .kept = kept, .start = start});
  batch.instances.push_back(
      {.fragment = fragment, .copy = 2, .kept = kept, .start = std::fmod(start + kept, 1)});
}

GroupedBatch GroupSampler::read(int64_t epoch, int64_t index, int64_t size) {
  if (epoch_ != epoch) lay_out(epoch);
  const auto bound = [&](int64_t number) {
    return std::ranges::lower_bound(handfuls_, number * instances_in_epoch_ / batches(size), {},
                                    &Handful::start);
  };
  GroupedBatch batch;
  for (const Handful& handful : std::span(bound(index), bound(index + 1))) {
    const Group& group = groups_[handful.group];
    if (group.kind == Kind::parts) {
      add_parts(shuffled_[handful.first], batch);
    } else {
      for (const uint32_t fragment : std::span(shuffled_).subspan(handful.first, handful.size))
        batch.instances.push_back({.fragment = fragment, .hides_name = group.kind == Kind::names});
    }
    batch.groups.resize(batch.instances.size(), handful.group);
    batch.kin.resize(batch.instances.size(), group.kin);
  }
  return batch;
}

}  // namespace magnet
