#include "sweep/sweep_file.h"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/error.h"
#include "base/schema.h"

namespace magnet::sweep {
namespace {

constexpr int64_t kLargestSeed = std::numeric_limits<int64_t>::max();
constexpr int64_t kLargestCount = std::numeric_limits<int32_t>::max();

// One `key: value` of the file.
struct Entry {
  std::string key;
  YAML::Node value;
  std::string file;
  int line = 0;

  std::string origin() const { return fmt::format("{}:{}", file, line); }

  Entry with_value(const YAML::Node& other) const { return {key, other, file, line}; }

  InputError must_be(std::string_view expected) const {
    return InputError("{}: {} must be {}", origin(), key, expected);
  }
};

// YAML parsers keep one of two equal keys without a word.
void refuse_repeats(const std::vector<Entry>& entries) {
  std::map<std::string, int> lines;
  for (const Entry& entry : entries) {
    const auto [first, is_new] = lines.emplace(entry.key, entry.line);
    if (is_new) continue;
    throw InputError("{}: {} is already set on line {}", entry.origin(), entry.key, first->second);
  }
}

std::vector<Entry> entries_of(const Entry& section, const std::string& prefix = "") {
  if (!section.value.IsMap() && !section.value.IsNull())
    throw section.must_be("`key: value` lines");
  std::vector<Entry> entries;
  for (const auto& child : section.value) {
    entries.push_back(
        {prefix + child.first.Scalar(), child.second, section.file, child.first.Mark().line + 1});
  }
  refuse_repeats(entries);
  return entries;
}

// As in a config, `model.width` may also stand as `width` under `model`.
std::vector<Entry> config_entries_of(const Entry& section) {
  std::vector<Entry> entries;
  for (const Entry& entry : entries_of(section)) {
    if (entry.value.IsMap() && entry.key.find('.') == std::string::npos) {
      for (const Entry& inner : entries_of(entry, entry.key + ".")) entries.push_back(inner);
    } else {
      entries.push_back(entry);
    }
  }
  refuse_repeats(entries);
  return entries;
}

Setting setting_of(const Entry& entry) {
  constexpr std::string_view kExpected = "a value, or a list of words";
  if (entry.value.IsMap()) throw entry.must_be(kExpected);
  if (!entry.value.IsSequence()) return {entry.key, entry.value.Scalar(), entry.origin()};
  std::vector<std::string> words;
  for (const YAML::Node& word : entry.value) {
    if (!word.IsScalar()) throw entry.must_be(kExpected);
    words.push_back(word.Scalar());
  }
  return {entry.key, fmt::format("[{}]", fmt::join(words, ",")), entry.origin()};
}

Settings settings_of(const Entry& section) {
  Settings settings;
  for (const Entry& entry : config_entries_of(section)) settings.push_back(setting_of(entry));
  return settings;
}

std::vector<Entry> items_of(const Entry& list) {
  if (!list.value.IsSequence() || list.value.size() == 0) {
    throw list.must_be("a list of one or more values, such as [1, 2]");
  }
  std::vector<Entry> items;
  for (const YAML::Node& item : list.value) items.push_back(list.with_value(item));
  return items;
}

void require_known_key(const Entry& entry, std::initializer_list<const char*> known) {
  std::string unused;
  Schema schema;
  for (const char* key : known) schema.text(key, unused);
  schema.apply({{entry.key, "", entry.origin()}});
}

int64_t integer_of(const Entry& entry, int64_t low, int64_t high = kLargestCount) {
  int64_t number = 0;
  Schema schema;
  schema.integer(entry.key, number, low, high);
  schema.apply({setting_of(entry)});
  return number;
}

double real_of(const Entry& entry, Interval allowed) {
  double number = 0;
  Schema schema;
  schema.real(entry.key, number, allowed);
  schema.apply({setting_of(entry)});
  return number;
}

std::vector<int64_t> distinct_integers_of(const Entry& list, int64_t low, int64_t high) {
  std::vector<int64_t> numbers;
  for (const Entry& item : items_of(list)) numbers.push_back(integer_of(item, low, high));
  if (std::set(numbers.begin(), numbers.end()).size() < numbers.size()) {
    throw list.must_be("a list without repeats");
  }
  return numbers;
}

Dimension read_choices(const Entry& list) {
  std::vector<std::string> choices;
  for (const Entry& item : items_of(list)) choices.push_back(setting_of(item).value);
  if (std::set(choices.begin(), choices.end()).size() < choices.size()) {
    throw list.must_be("a list without repeats");
  }
  return {.key = list.key, .origin = list.origin(), .choices = choices};
}

Dimension read_distribution(const Entry& entry) {
  if (!entry.value.IsMap() || entry.value.size() != 1) {
    throw entry.must_be(
        "one distribution, such as {log_uniform: [1e-4, 1e-2]} or {choice: [1, 2]}");
  }
  const Entry form = entries_of(entry).front();
  require_known_key(form, {"choice", "uniform", "log_uniform", "int_uniform", "int_log_uniform"});
  const Entry arguments = entry.with_value(form.value);
  if (form.key == "choice") return read_choices(arguments);

  Dimension range{
      .key = entry.key, .origin = entry.origin(), .distribution = form.key, .choices = {}};
  const auto bound = [&](const Entry& item) {
    if (range.is_integer()) {
      return static_cast<double>(integer_of(item, range.is_logarithmic() ? 1 : 0));
    }
    return real_of(item, range.is_logarithmic() ? kPositive : Interval{.low = -kLargestCount});
  };
  if (const std::vector<Entry> bounds = items_of(arguments); bounds.size() == 2) {
    range.low = bound(bounds[0]);
    range.high = bound(bounds[1]);
  }
  if (range.low >= range.high) throw entry.must_be("drawn from [low, high], with low below high");
  return range;
}

Halving read_halving(const Entry& section) {
  Halving halving;
  for (const Entry& entry : entries_of(section, "halving.")) {
    require_known_key(entry, {"halving.rungs", "halving.factor"});
    if (entry.key == "halving.factor") {
      halving.factor = integer_of(entry, 2);
    } else {
      halving.rungs = distinct_integers_of(entry, 1, kLargestCount);
    }
  }
  if (halving.rungs.size() < 2 || !std::ranges::is_sorted(halving.rungs)) {
    throw section.must_be("given two or more rising budgets, such as `rungs: [500, 1500, 4500]`");
  }
  return halving;
}

Settings read_base(const Entry& entry) {
  const auto path = std::filesystem::path(entry.file).parent_path() / setting_of(entry).value;
  if (!std::filesystem::is_regular_file(path)) {
    throw entry.must_be(
        fmt::format("a config, named from the sweep file's folder; {} is none", path.string()));
  }
  return read_yaml_settings(path);
}

Entry load(const std::filesystem::path& path) {
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(read_yaml_text(path));
    if (documents.size() != 1) throw InputError("{}: expected one YAML document", path.string());
    return {"a sweep file", documents.front(), path.string(), 1};
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: {}", path.string(), error.mark.line + 1, error.msg);
  }
}

}  // namespace

SweepFile read_sweep_file(const std::filesystem::path& path) {
  SweepFile file;
  file.path = path.string();
  Settings fixed;
  bool has_samples = false;
  for (const Entry& entry : entries_of(load(path))) {
    const std::string& key = entry.key;
    if (key.find('.') != std::string::npos) throw entry.must_be("under set, grid or random");
    require_known_key(entry, {"base", "set", "variants", "grid", "random", "samples", "sample_seed",
                              "seeds", "ranks", "halving"});
    if (key == "base") {
      file.base = read_base(entry);
    } else if (key == "set") {
      fixed = settings_of(entry);
    } else if (key == "variants") {
      for (const Entry& one : entries_of(entry))
        file.variants.push_back({one.key, settings_of(one)});
    } else if (key == "grid") {
      for (const Entry& one : config_entries_of(entry)) file.grid.push_back(read_choices(one));
    } else if (key == "random") {
      for (const Entry& one : config_entries_of(entry))
        file.random.push_back(read_distribution(one));
    } else if (key == "samples") {
      file.samples = integer_of(entry, 1);
      has_samples = true;
    } else if (key == "sample_seed") {
      file.sample_seed = integer_of(entry, 0, kLargestSeed);
    } else if (key == "seeds") {
      file.seeds = distinct_integers_of(entry, 0, kLargestSeed);
    } else if (key == "ranks") {
      file.ranks = integer_of(entry, 1, 1 << 16);
    } else {
      file.halving = read_halving(entry);
    }
  }
  if (has_samples == file.random.empty()) {
    throw InputError("{}: `random` (what to draw) and `samples` (how often) need each other",
                     file.path);
  }
  file.base.insert(file.base.end(), fixed.begin(), fixed.end());
  return file;
}

}  // namespace magnet::sweep
