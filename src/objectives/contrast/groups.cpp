#include "objectives/contrast/groups.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/random.h"
#include "eval/class_pairs.h"
#include "models/inputs/sub_tokens.h"

namespace magnet {
namespace {

constexpr uint64_t kGroupStream = 0xd4;
constexpr uint64_t kPartStream = 0xd5;
constexpr uint64_t kNameStream = 0xd6;

// In an epoch. Otherwise toString and its like would be much of it.
constexpr uint32_t kMostOfOneName = 32;

// Nobody chose such names as <init> and __init__.
bool is_chosen(const std::string& name) {
  return !name.empty() && !name.starts_with('<') && !name.ends_with("__");
}

}  // namespace

void GroupOptions::declare(Schema& schema) {
  schema.list("train.groups", kinds, {"classes", "names", "shared_names", "titles", "parts"});
  schema.integer("train.per_class", per_class, 2, 1024);
  schema.real("train.kept_share", kept_share, {.high = 1, .open_low = true});
  schema.real("train.hidden_name_share", hidden_name_share, kShare);
  schema.real("train.title_share", title_share, {.high = 1, .open_low = true});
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
  if (group.kind == Kind::parts || group.kind == Kind::titles) return 2 * group.size;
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
  std::vector<uint32_t> named;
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
    if (is_chosen(name)) named.push_back(fragment);
    if (wants("names") && is_chosen(name)) namesakes[{name, kin}].push_back(fragment);
  }
  for (const auto& [key, members] : namesakes) {
    if (members.size() > 1) add_group(Kind::names, key.second, members);
  }
  if (wants("shared_names") || wants("titles")) add_named_across_projects(data, named);
}

// A name counts by its words, so that readFile is read_file. A project is a folder at the top.
void GroupSampler::add_named_across_projects(const Dataset& data,
                                             std::span<const uint32_t> distinct) {
  using Words = std::vector<std::string>;
  std::map<Words, std::map<std::string_view, uint32_t>> first_in_projects;
  for (const uint32_t fragment : distinct) {
    const std::string_view id = data.fragment_id(fragment);
    first_in_projects[split_sub_tokens(data.fragment_name(fragment))].emplace(
        id.substr(0, id.find('/')), fragment);
  }
  kin_of_title_.resize(data.fragment_count());
  std::vector<uint32_t> titled;
  for (const auto& [words, firsts] : first_in_projects) {
    // Such names as main and run say nothing of what a function does.
    if (words.size() < 2 && firsts.size() > kMostOfOneName) continue;
    std::vector<uint32_t> members;
    for (const auto& entry : firsts) members.push_back(entry.second);
    const auto kin = static_cast<int32_t>(members.front());
    if (wants("shared_names") && members.size() > 1) add_group(Kind::names, kin, members);
    members.resize(std::min<size_t>(members.size(), kMostOfOneName));
    for (const uint32_t member : members) kin_of_title_[member] = kin;
    titled.insert(titled.end(), members.begin(), members.end());
  }
  std::ranges::sort(titled);
  if (wants("titles")) add_titles(titled);
}

// Neighbours in a file go together. They share their words, and so are the hardest negatives.
void GroupSampler::add_titles(std::span<const uint32_t> fragments) {
  const int64_t others = instances_in_epoch_;
  const auto size = static_cast<size_t>(options_.per_class);
  for (; fragments.size() >= size; fragments = fragments.subspan(size), ++title_groups_)
    add_group(Kind::titles, kin_of_title_[fragments.front()], fragments.first(size));
  title_groups_in_epoch_ = std::ceil(options_.title_share * static_cast<double>(title_groups_));
  instances_in_epoch_ = others + static_cast<int64_t>(2 * size * title_groups_in_epoch_);
}

std::vector<int32_t> GroupSampler::groups_of_epoch(Random& random) const {
  std::vector<int32_t> numbers(groups_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::span titles = std::span(numbers).last(title_groups_);
  random.shuffle(titles);
  numbers.resize(groups_.size() - title_groups_ + title_groups_in_epoch_);
  return numbers;
}

bool GroupSampler::hides_name(uint32_t fragment) const {
  return Random(mix(mix(mix(seed_, kNameStream), *epoch_), fragment)).fraction() <
         options_.hidden_name_share;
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
  for (const int32_t number : groups_of_epoch(random)) {
    const Group& group = groups_[number];
    if (group.kind == Kind::titles) {
      handfuls_.push_back({number, group.first, instances_of(group)});
      continue;
    }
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
  batch.has_classes = !alters_fragments();
  for (const Handful& handful : std::span(bound(index), bound(index + 1))) {
    const Group& group = groups_[handful.group];
    if (group.kind == Kind::parts) {
      add_parts(shuffled_[handful.first], batch);
    } else if (group.kind == Kind::titles) {
      for (const uint32_t fragment : std::span(members_).subspan(group.first, group.size)) {
        batch.instances.push_back({.fragment = fragment, .copy = 3, .hides_name = true});
        batch.instances.push_back({.fragment = fragment, .copy = 4, .only_name = true});
        batch.groups.resize(batch.instances.size(), -1 - static_cast<int32_t>(fragment));
        batch.kin.resize(batch.instances.size(), kin_of_title_[fragment]);
      }
    } else {
      for (const uint32_t fragment : std::span(shuffled_).subspan(handful.first, handful.size)) {
        batch.instances.push_back(
            {.fragment = fragment,
             .hides_name = group.kind == Kind::names && hides_name(fragment)});
      }
    }
    batch.groups.resize(batch.instances.size(), handful.group);
    batch.kin.resize(batch.instances.size(), group.kin);
  }
  return batch;
}

}  // namespace magnet
