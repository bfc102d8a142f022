#include "data/splits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/random.h"
#include "data/pair_sampling.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

constexpr std::array<std::string_view, 3> kPartNames = {"train", "valid", "test"};
constexpr uint32_t kNoPart = UINT32_MAX;

// A split before sampling. Its pairs are `listed`, or else all those of its members with classes.
struct Part {
  std::string name;
  std::vector<std::string> classes = {};
  std::vector<uint32_t> members = {};
  PairStream listed = {};
  bool is_sampled = false;
  bool keeps_members = false;  // even if they have no classes, and it has pairs
};

// Names become parts of file names.
void check_name(std::string_view name) {
  constexpr size_t kMaxLength = 64;
  if (name.empty() || name.size() > kMaxLength || !std::ranges::all_of(name, [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
      })) {
    throw InputError("{} cannot name a split: use up to {} letters, digits, '_', '-' and '.'",
                     excerpt(name), kMaxLength);
  }
}

PairStream stream_files(std::vector<PairFile> files, const Corpus& corpus, bool skip_unknown) {
  return [files = std::move(files), &corpus, skip_unknown](const PairVisitor& visit) {
    for (const PairFile& file : files) read_pair_file(file, corpus.fragments, skip_unknown, visit);
  };
}

// Shuffles `items` and cuts them into train, valid and test. A part with no share is left out.
template <class Item>
std::vector<std::pair<std::string, std::vector<Item>>> deal(std::vector<Item> items,
                                                            const SplitOptions& options) {
  const std::array<double, 3> shares = options.shares.value_or(kDefaultShares);
  const double sum = shares[0] + shares[1] + shares[2];
  if (!(sum > 0 && std::isfinite(sum)) || std::ranges::min(shares) < 0) {
    throw InputError("--shares takes three numbers that are not negative, such as 0.8,0.1,0.1");
  }
  Random(options.seed).shuffle(items);
  std::vector<std::pair<std::string, std::vector<Item>>> parts;
  double dealt = 0;
  auto start = items.begin();
  for (size_t part = 0; part < shares.size(); ++part) {
    dealt += shares[part];
    const auto end = items.begin() + std::llround(dealt / sum * static_cast<double>(items.size()));
    if (shares[part] > 0) parts.emplace_back(kPartNames[part], std::vector(start, end));
    start = end;
  }
  return parts;
}

std::optional<uint64_t> whole_number(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// `item` is a class's name, or a number or range that stands for the classes with those numbers.
std::vector<std::string> classes_matching(std::string_view item,
                                          const std::vector<std::string>& all) {
  if (std::ranges::count(all, item) > 0) return {std::string(item)};
  const size_t dash = item.find('-');
  const auto low = whole_number(item.substr(0, dash));
  const auto high = dash == std::string_view::npos ? low : whole_number(item.substr(dash + 1));
  std::vector<std::string> matches;
  std::ranges::copy_if(all, std::back_inserter(matches), [&](const std::string& name) {
    const auto number = whole_number(name);
    return low && high && number && *low <= *number && *number <= *high;
  });
  if (matches.empty()) {
    throw InputError("--classes: {} names no class; they run from {} to {}", excerpt(item),
                     excerpt(all.front()), excerpt(all.back()));
  }
  return matches;
}

// Train, valid and test never share a fragment, so they divide a class. Other splits take all of
// it.
void hand_out(const std::vector<uint32_t>& members, const std::vector<Part*>& takers,
              uint64_t seed) {
  SplitOptions dealing;
  dealing.shares = {0, 0, 0};
  dealing.seed = seed;
  for (const Part* part : takers) {
    const size_t place = std::ranges::find(kPartNames, part->name) - kPartNames.begin();
    if (place < kPartNames.size()) (*dealing.shares)[place] = kDefaultShares[place];
  }
  std::map<std::string, std::vector<uint32_t>> hands;
  if (std::ranges::max(*dealing.shares) > 0) {
    for (auto& [name, hand] : deal(members, dealing)) hands[name] = std::move(hand);
  }
  for (Part* part : takers) {
    std::vector<uint32_t>& hand = hands.try_emplace(part->name, members).first->second;
    std::ranges::sort(hand);
    part->members.insert(part->members.end(), hand.begin(), hand.end());
  }
}

std::vector<Part> divide_by_class(const FragmentTable& fragments, const SplitOptions& options) {
  std::map<std::string, std::vector<uint32_t>, decltype(&natural_less)> members(natural_less);
  for (uint32_t i = 0; i < fragments.size(); ++i) members[fragments[i].class_name].push_back(i);
  members.erase("");
  if (members.empty()) {
    throw InputError("the source gives no classes to split by: list them with --class-file");
  }
  std::vector<std::string> all;
  all.reserve(members.size());
  for (const auto& [name, numbers] : members) all.push_back(name);

  std::vector<Part> parts;
  if (options.classes.empty()) {
    for (auto& [name, classes] : deal(all, options)) parts.push_back({name, std::move(classes)});
  }
  for (const auto& [name, list] : options.classes) {
    if (std::ranges::count(parts, name, &Part::name) > 0) {
      throw InputError("--classes names the split {} twice: join its ranges with commas",
                       excerpt(name));
    }
    Part& part = parts.emplace_back(Part{name});
    for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
      end = std::min(list.find(',', start), list.size());
      const auto matches = classes_matching(trim(list.substr(start, end - start)), all);
      part.classes.insert(part.classes.end(), matches.begin(), matches.end());
    }
  }
  std::map<std::string, std::vector<Part*>> takers;
  for (Part& part : parts) {
    std::ranges::sort(part.classes, natural_less);
    for (const std::string& name : part.classes) {
      std::vector<Part*>& named_by = takers[name];
      if (!named_by.empty() && (!options.overlap || named_by.back() == &part)) {
        throw InputError("--classes names the class {} twice; --overlap lets splits share one",
                         excerpt(name));
      }
      named_by.push_back(&part);
    }
  }
  for (auto& [name, fragments_of_class] : members) {
    hand_out(fragments_of_class, takers[name], options.seed);
  }
  return parts;
}

std::vector<Part> divide_by_fragment(const FragmentTable& fragments, const SplitOptions& options) {
  std::vector<uint32_t> all(fragments.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Part> parts;
  for (auto& [name, members] : deal(std::move(all), options)) {
    parts.push_back({.name = name, .members = std::move(members)});
  }
  return parts;
}

// Gives each part the listed pairs between its members. Returns how many pairs no part gets.
uint64_t share_out(const PairStream& pooled, uint32_t fragments, std::vector<Part>& parts) {
  const auto owners = std::make_shared<std::vector<uint32_t>>(fragments, kNoPart);
  for (uint32_t part = 0; part < parts.size(); ++part) {
    for (const uint32_t member : parts[part].members) (*owners)[member] = part;
  }
  const auto part_of = [owners](const SourcePair& pair) -> uint32_t {
    // A pair with an unknown fragment is counted as lost where its other fragment is.
    if (const uint32_t known = std::min(pair.a, pair.b); !pair.is_known()) {
      return known == kUnknownFragment ? 0 : (*owners)[known];
    }
    return (*owners)[pair.a] == (*owners)[pair.b] ? (*owners)[pair.a] : kNoPart;
  };
  for (uint32_t part = 0; part < parts.size(); ++part) {
    parts[part].listed = [=](const PairVisitor& visit) {
      pooled([&](const SourcePair& pair) {
        if (part_of(pair) == part) visit(pair);
      });
    };
  }
  uint64_t between = 0;
  pooled([&](const SourcePair& pair) { between += part_of(pair) == kNoPart ? 1 : 0; });
  return between;
}

SplitBy choose_method(const Corpus& corpus, const SplitOptions& options) {
  const bool undivided = !corpus.splits.empty() && corpus.splits.front().name == kUndividedSplit;
  const SplitBy by = options.by.value_or(!options.classes.empty()      ? SplitBy::class_name
                                         : undivided || options.shares ? SplitBy::fragment
                                                                       : SplitBy::given);
  if (!options.classes.empty() && (by != SplitBy::class_name || options.shares)) {
    throw InputError("--classes goes with --split-by class, and takes the place of --shares");
  }
  if (options.shares && by == SplitBy::given) {
    throw InputError("--shares goes with --split-by fragment or class");
  }
  if (corpus.splits.empty() && by != SplitBy::given) {
    throw InputError(
        "the source has no pairs to divide, and --pairs are taken as given: put the list in the "
        "source as train.csv");
  }
  return by;
}

std::vector<Part> divide(const Corpus& corpus, const SplitOptions& options, SplitPlan& plan) {
  std::vector<Part> parts;
  std::vector<PairFile> files;
  for (const SourceSplit& split : corpus.splits) {
    parts.push_back({.name = split.name,
                     .classes = split.classes,
                     .members = split.members,
                     .is_sampled = split.is_sampled});
    if (split.files.empty()) continue;
    parts.back().listed = stream_files(split.files, corpus, options.skip_unknown);
    files.insert(files.end(), split.files.begin(), split.files.end());
  }
  if (plan.by == SplitBy::given) return parts;
  parts = plan.by == SplitBy::fragment ? divide_by_fragment(corpus.fragments, options)
                                       : divide_by_class(corpus.fragments, options);
  if (!files.empty()) {
    if (options.overlap)
      throw InputError("--overlap needs a source with classes and no pair lists");
    plan.pairs_between_splits = share_out(stream_files(files, corpus, options.skip_unknown),
                                          corpus.fragments.size(), parts);
  }
  return parts;
}

template <class Value>
std::optional<Value> setting_for(const std::string& split,
                                 const std::map<std::string, Value>& values) {
  const auto found = values.find(values.contains(split) ? split : kEverySplit);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

template <class Value>
void check_splits_exist(std::string_view option, const std::map<std::string, Value>& values,
                        const std::vector<Part>& parts) {
  std::vector<std::string_view> names(parts.size());
  std::ranges::transform(parts, names.begin(), &Part::name);
  for (const auto& [name, value] : values) {
    if (name != kEverySplit && std::ranges::count(names, name) == 0) {
      throw InputError("{}: there is no split {}; there are {}", option, excerpt(name),
                       fmt::join(names, ", "));
    }
  }
}

PairStream sample(const Part& part, const FragmentTable& fragments, const SplitOptions& options) {
  const auto max_pairs = setting_for(part.name, options.max_pairs);
  auto share = setting_for(part.name, options.clone_share);
  if (share && !(*share >= 0 && *share <= 1)) {
    throw InputError("--clone-share must be between 0 and 1, not {}", *share);
  }
  if (part.listed && !max_pairs && !share) return part.listed;
  if (max_pairs == uint64_t{0}) return [](const PairVisitor&) {};

  const auto size = [&](PairCounts available, uint64_t default_max) {
    const PairCounts wanted = sample_size(available, max_pairs.value_or(default_max), share);
    if (wanted.total() == available.total()) return wanted;
    log_info("{}: taking {} of {} clones and {} of {} other pairs{}", part.name, wanted.clones,
             available.clones, wanted.others, available.others,
             !max_pairs && wanted.total() == default_max ? " (--max-pairs sets the limit)" : "");
    return wanted;
  };
  const uint64_t seed = hash_bytes(part.name, options.seed);
  if (part.listed) {
    const PairCounts available = count_pairs(part.listed);
    return sample_pairs(part.listed, available, size(available, UINT64_MAX), seed);
  }
  std::vector<uint32_t> labelled = part.members;
  std::erase_if(labelled, [&](uint32_t member) { return fragments[member].class_name.empty(); });
  ClassPairs all(std::move(labelled), fragments);
  if (part.is_sampled && !share) share = kSampledCloneShare;
  const PairCounts wanted = size(all.counts(), !part.is_sampled       ? kDefaultMaxMadePairs
                                               : part.name == "train" ? kSampledTrainingPairs
                                                                      : kSampledOtherPairs);
  return [all = std::move(all), wanted, seed](const PairVisitor& visit) {
    all.visit_sample(wanted, seed, visit);
  };
}

std::vector<uint32_t> fragments_named_by(const PairStream& pairs, uint32_t fragments) {
  std::vector<bool> named(fragments);
  pairs([&](const SourcePair& pair) {
    for (const uint32_t side : {pair.a, pair.b}) {
      if (side != kUnknownFragment) named[side] = true;
    }
  });
  std::vector<uint32_t> numbers;
  for (uint32_t i = 0; i < fragments; ++i) {
    if (named[i]) numbers.push_back(i);
  }
  return numbers;
}

bool has_classes(const FragmentTable& fragments) {
  for (uint32_t i = 0; i < fragments.size(); ++i) {
    if (!fragments[i].class_name.empty()) return true;
  }
  return false;
}

PlannedSplit plan_part(Part part, const FragmentTable& fragments, const SplitOptions& options) {
  check_name(part.name);
  PlannedSplit split{part.name, part.classes, sample(part, fragments, options)};
  const bool wants_pairs = setting_for(part.name, options.max_pairs) != uint64_t{0};
  split.expects_pairs = wants_pairs && (part.listed || part.members.empty() ||
                                        std::ranges::any_of(part.members, [&](uint32_t member) {
                                          return !fragments[member].class_name.empty();
                                        }));
  if (part.listed && wants_pairs && !part.keeps_members && !has_classes(fragments)) return split;
  split.members = part.listed && part.members.empty()
                      ? fragments_named_by(part.listed, fragments.size())
                      : std::move(part.members);
  std::ranges::sort(split.members);
  return split;
}

}  // namespace

SplitPlan plan_splits(const Corpus& corpus, const SplitOptions& options) {
  SplitPlan plan;
  plan.by = choose_method(corpus, options);
  std::vector<Part> parts = divide(corpus, options, plan);
  std::set<std::string> added;
  for (const auto& [name, path] : options.pair_files) {
    if (!added.insert(name).second)
      throw InputError("--pairs names the split {} twice", excerpt(name));
    const auto same = std::ranges::find(parts, name, &Part::name);
    (same == parts.end() ? parts.emplace_back() : *same) =
        Part{.name = name, .listed = stream_files({{path}}, corpus, options.skip_unknown)};
  }
  for (const SourceSplit& list : corpus.added_splits) {
    const auto same = std::ranges::find(parts, list.name, &Part::name);
    Part& part = same == parts.end() ? parts.emplace_back() : *same;
    part = {.name = list.name,
            .members = list.members,
            .listed = added.contains(list.name) ? part.listed : PairStream(),
            .is_sampled = list.is_sampled,
            .keeps_members = true};
  }
  check_splits_exist("--max-pairs", options.max_pairs, parts);
  check_splits_exist("--clone-share", options.clone_share, parts);
  for (Part& part : parts) {
    plan.splits.push_back(plan_part(std::move(part), corpus.fragments, options));
  }
  return plan;
}

}  // namespace magnet
