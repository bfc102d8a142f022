#include "data/sources/class_tables.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "data/sources/layouts.h"
#include "data/sources/table_reader.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

std::vector<Column> id_and_class_columns(bool needs_class) {
  return {{{"id", "function_id", "idx", "fragment", "file"}},
          {{"class", "functionality_id", "functionality", "problem", "label"}, needs_class}};
}

// Takes classes from the rows of tables, which must agree with each other.
class ClassAssigner {
 public:
  explicit ClassAssigner(FragmentTable& fragments)
      : fragments_(fragments), listed_(fragments.size()) {}

  void assign(uint32_t fragment, const TableReader& row) {
    const std::string_view name = row[1];
    if (listed_[fragment] && fragments_[fragment].class_name != name) {
      row.fail(fmt::format("{} already has the class {}: keep one row", excerpt(row[0]),
                           excerpt(fragments_[fragment].class_name)));
    }
    const std::string key = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
    if (const auto first = spellings_.try_emplace(key, name).first; first->second != name) {
      row.fail(fmt::format("the classes {} and {} look like one: spell them alike, or rename one",
                           excerpt(first->second), excerpt(name)));
    }
    listed_[fragment] = true;
    fragments_.set_class(fragment, name);
  }

  bool has_assigned() const { return !spellings_.empty(); }

 private:
  FragmentTable& fragments_;
  std::vector<bool> listed_;
  // A class that is spelled in two ways could land in two splits.
  std::unordered_map<std::string, std::string> spellings_;
};

bool means_no_class(std::string_view text) {
  const std::string word = lower_case(text);
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "nan" ||
         word == "null";
}

// What is left of a name when a spreadsheet has made 0042 into 42, or pandas into 42.0.
std::string loosely(std::string_view name) {
  std::string key = lower_case(name);
  if (key.ends_with(".0")) key.resize(key.size() - 2);
  if (!key.empty() && key.find_first_not_of("0123456789") == std::string::npos) {
    key.erase(0, std::min(key.find_first_not_of('0'), key.size() - 1));
  }
  return key;
}

// The split of each class of the fragments, in natural order.
class ClassSplits {
 public:
  explicit ClassSplits(const FragmentTable& fragments) {
    for (uint32_t i = 0; i < fragments.size(); ++i) {
      const std::string& name = fragments[i].class_name;
      if (splits.try_emplace(name).second) by_loose_name_.emplace(loosely(name), name);
    }
  }

  // Null if the row names no class.
  std::string* find(const TableReader& row) {
    if (const auto exact = splits.find(row[0]); exact != splits.end()) return &exact->second;
    const auto [first, last] = by_loose_name_.equal_range(loosely(row[0]));
    if (first == last) return nullptr;
    if (std::next(first) != last) {
      row.fail(fmt::format("{} could be the class {} or {}: spell it as its folder is",
                           excerpt(row[0]), excerpt(first->second),
                           excerpt(std::next(first)->second)));
    }
    return &splits.at(std::string(first->second));
  }

  struct NaturalOrder {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const { return natural_less(a, b); }
  };
  std::map<std::string, std::string, NaturalOrder> splits;

 private:
  std::multimap<std::string, std::string_view> by_loose_name_;
};

std::string split_named_by(const TableReader& row) {
  std::string name = lower_case(row[1]);
  if (means_no_class(name)) {
    row.fail(fmt::format("{} has no split: name one, such as train or unused", excerpt(row[0])));
  }
  // As where a sentence was pasted.
  name.erase(name.find_last_not_of('.') + 1);
  for (const auto& [split, spelling] : kSplitSpellings) {
    if (name == spelling) return std::string(split);
  }
  return name;
}

}  // namespace

void read_classes(const fs::path& path, FragmentTable& fragments) {
  ClassAssigner classes(fragments);
  uint64_t unknown = 0;
  for (TableReader row(path, id_and_class_columns(true)); row.next();) {
    if (const auto fragment = fragments.find(row[0])) {
      classes.assign(*fragment, row);
    } else {
      ++unknown;
    }
  }
  if (!classes.has_assigned()) {
    throw InputError("{} names no fragment: it needs the columns id, class", path.string());
  }
  if (unknown > 0) log_warning("{} rows of {} name no fragment", unknown, path.string());
}

std::vector<SourceSplit> read_fragment_lists(
    const std::vector<std::pair<std::string, fs::path>>& lists, bool skip_unknown,
    FragmentTable& fragments) {
  ClassAssigner classes(fragments);
  std::vector<SourceSplit> splits;
  for (const auto& [name, path] : lists) {
    if (std::ranges::count(splits, name, &SourceSplit::name) > 0) {
      throw InputError("--fragments names the split {} twice", excerpt(name));
    }
    std::vector<uint32_t> members;
    uint64_t unknown = 0;
    for (TableReader row(path, id_and_class_columns(false)); row.next();) {
      if (const auto fragment = fragments.find(row[0])) {
        members.push_back(*fragment);
        if (!means_no_class(row[1])) classes.assign(*fragment, row);
      } else if (skip_unknown) {
        ++unknown;
      } else {
        row.fail(fmt::format(
            "no fragment has the id {}: correct it, or pass --skip-unknown to leave such rows "
            "out{}",
            excerpt(row[0]), row.has_header() ? "" : ". A header names the columns id, class"));
      }
    }
    if (members.empty()) {
      throw InputError("{} names no fragment: it needs an id in each row", path.string());
    }
    if (unknown > 0) log_warning("{} rows of {} name no fragment", unknown, path.string());
    std::ranges::sort(members);
    members.erase(std::ranges::unique(members).begin(), members.end());
    splits.push_back({.name = name, .members = std::move(members), .is_sampled = true});
  }
  return splits;
}

std::optional<fs::path> find_class_splits(const fs::path& source) {
  std::optional<fs::path> found;
  for (const fs::directory_entry& entry : list_folder(source)) {
    const fs::path name = lower_case(entry.path().filename().native());
    if (name.stem() != "splits" ||
        std::ranges::count(kTableEndings, name.extension().native()) == 0) {
      continue;
    }
    if (found) {
      throw InputError("{} and {} both give the splits: rename one", found->string(),
                       entry.path().string());
    }
    found = entry.path();
  }
  return found;
}

std::vector<SourceSplit> read_class_splits(const fs::path& path, const FragmentTable& fragments,
                                           bool is_complete) {
  ClassSplits classes(fragments);
  std::vector<std::string> unknown;
  for (TableReader row(path, {{{"class", "problem", "functionality", "folder", "label"}},
                              {{"split", "set", "part"}}});
       row.next();) {
    std::string* split = classes.find(row);
    if (split == nullptr) {
      unknown.emplace_back(row[0]);
      continue;
    }
    const std::string named = split_named_by(row);
    if (!split->empty() && *split != named) {
      row.fail(fmt::format("{} is already in the split {}: keep one row", excerpt(row[0]),
                           excerpt(*split)));
    }
    *split = named;
  }

  std::vector<SourceSplit> splits = {{"train"}, {"valid"}, {"test"}};
  std::unordered_map<std::string_view, size_t> place_of_class;
  for (const auto& [name, split] : classes.splits) {
    if (split.empty()) {
      throw InputError("{} has no row for the class {}: add one, with the columns class, split",
                       path.string(), excerpt(name));
    }
    const size_t place = std::ranges::find(splits, split, &SourceSplit::name) - splits.begin();
    if (place == splits.size()) splits.push_back({split});
    splits[place].classes.push_back(name);
    splits[place].is_sampled = true;
    place_of_class[name] = place;
  }
  for (uint32_t i = 0; i < fragments.size(); ++i) {
    splits[place_of_class.at(fragments[i].class_name)].members.push_back(i);
  }
  std::erase_if(splits, [](const SourceSplit& split) { return split.members.empty(); });
  if (is_complete && !unknown.empty()) {
    log_warning("{} rows of {} name no class, such as {}", unknown.size(), path.string(),
                excerpt(unknown.front()));
  }
  return splits;
}

}  // namespace magnet
