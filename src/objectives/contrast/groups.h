#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/schema.h"
#include "models/inputs/instance.h"

namespace magnet {

// Which instances count as alike. docs/objectives.md describes each kind.
struct GroupOptions {
  Schema::Words kinds = {"classes"};
  int64_t per_class = 4;
  double kept_share = 0.5;
  double hidden_name_share = 1;
  double title_share = 1;

  void declare(Schema& schema);
};

struct GroupedBatch {
  std::vector<Instance> instances;
  // A number for each instance. Those of one group are each other's positives. Those of one kin,
  // which a group never leaves, are never each other's negatives.
  std::vector<int32_t> groups, kin;
  bool has_classes = true;  // or else the groups were made up from unlabelled code
};

// An epoch cuts each group into handfuls, shuffles those, and deals them into batches of about the
// same size. It is a pure function of the seed and its number. For one thread.
class GroupSampler {
 public:
  // Throws InputError unless the split has groups of two kins or more.
  GroupSampler(const Dataset& data, const std::string& split, GroupOptions options, uint64_t seed);

  // Those that are in some group, ascending.
  std::vector<uint32_t> fragments() const;
  bool alters_fragments() const { return groups_.front().kind != Kind::classes; }

  // The batches of an epoch hold `size` instances at most, on average.
  int64_t batches(int64_t size) const { return (instances_in_epoch_ + size - 1) / size; }
  GroupedBatch read(int64_t epoch, int64_t index, int64_t size);

 private:
  enum class Kind : uint8_t { classes, names, parts, titles };
  struct Group {
    Kind kind;
    int32_t kin;
    uint32_t first;  // among members_
    uint32_t size;
  };
  struct Handful {
    int32_t group;
    uint32_t first;  // among shuffled_
    uint32_t size;
    int64_t start = 0;  // the instances before it in the epoch
  };

  void add_group(Kind kind, int32_t kin, std::span<const uint32_t> members);
  void add_unlabelled(const Dataset& data, const std::string& split);
  void add_named_across_projects(const Dataset& data, std::span<const uint32_t> distinct);
  void add_titles(std::span<const uint32_t> fragments);
  bool wants(const char* kind) const;
  static uint32_t instances_of(const Group& group);
  void lay_out(int64_t epoch);
  std::vector<int32_t> groups_of_epoch(Random& random) const;
  bool hides_name(uint32_t fragment) const;
  void add_parts(uint32_t fragment, GroupedBatch& batch) const;

  GroupOptions options_;
  uint64_t seed_;
  std::vector<uint32_t> members_;
  std::vector<Group> groups_;
  int64_t instances_in_epoch_ = 0;
  // The groups of titles come last, and an epoch takes only some.
  size_t title_groups_ = 0, title_groups_in_epoch_ = 0;
  std::vector<int32_t> kin_of_title_;  // by fragment

  std::optional<int64_t> epoch_;
  std::vector<uint32_t> shuffled_;  // members_, in that epoch's order within each group
  std::vector<Handful> handfuls_;
};

}  // namespace magnet
