#include "sweep/space.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"

namespace magnet::sweep {
namespace {

// Enough to find the last free point of a small discrete space, with near certainty.
constexpr int64_t kAttemptsPerSample = 50;

std::string draw(const Dimension& dimension, Random random) {
  if (!dimension.choices.empty()) return dimension.choices[random.below(dimension.choices.size())];
  // The integer n stands for [n, n + 1), so that the last is as likely as its neighbour.
  const double low = dimension.low;
  const double end = dimension.high + (dimension.is_integer() ? 1 : 0);
  const double value = dimension.is_logarithmic() ? low * std::pow(end / low, random.fraction())
                                                  : std::lerp(low, end, random.fraction());
  // Four digits tell more than a sweep can, and keep its tables readable.
  const double rounded = dimension.is_integer()
                             ? std::floor(value)
                             : std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr);
  return fmt::format("{}", std::clamp(rounded, low, dimension.high));
}

// Two equal samples would train the same model twice, so a repeat is drawn again.
std::vector<Settings> draw_samples(const SweepFile& file) {
  std::vector<Settings> samples;
  std::set<std::vector<std::string>> seen;
  for (int64_t attempt = 0; std::ssize(samples) < file.samples; ++attempt) {
    if (attempt == file.samples * kAttemptsPerSample) {
      throw InputError("{}: samples is {}, but `random` gave only {} different ones: use `grid`",
                       file.path, file.samples, samples.size());
    }
    Settings sample;
    std::vector<std::string> values;
    for (const Dimension& dimension : file.random) {
      const uint64_t seed = hash_bytes(dimension.key, mix(file.sample_seed, attempt));
      values.push_back(draw(dimension, Random(seed)));
      sample.push_back({dimension.key, values.back(), dimension.origin});
    }
    if (seen.insert(values).second) samples.push_back(sample);
  }
  return samples;
}

std::vector<Variant> cross(const std::vector<Variant>& points,
                           const std::vector<Settings>& options) {
  std::vector<Variant> crossed;
  for (const Variant& point : points) {
    for (const Settings& option : options) {
      Settings& settings = crossed.emplace_back(point).settings;
      settings.insert(settings.end(), option.begin(), option.end());
    }
  }
  return crossed;
}

void refuse_too_many_trials(const SweepFile& file) {
  const auto count = [](const auto& items) { return std::max<double>(1, items.size()); };
  double trials = count(file.variants) * count(file.seeds) * static_cast<double>(file.samples);
  for (const Dimension& dimension : file.grid) trials *= count(dimension.choices);
  if (trials <= kMostTrials) return;
  throw InputError("{} makes {} trials, and the limit is {}: sample the space with `random`",
                   file.path, trials, kMostTrials);
}

}  // namespace

std::vector<Variant> expand_space(const SweepFile& file) {
  refuse_too_many_trials(file);
  std::vector<Variant> points = file.variants.empty() ? std::vector<Variant>(1) : file.variants;
  for (const Dimension& dimension : file.grid) {
    std::vector<Settings> options;
    options.reserve(dimension.choices.size());
    for (const std::string& value : dimension.choices) {
      options.push_back({{dimension.key, value, dimension.origin}});
    }
    points = cross(points, options);
  }
  return cross(points, draw_samples(file));
}

std::vector<std::string> varied_keys(const SweepFile& file) {
  std::vector<std::string> keys;
  const auto add = [&](const std::string& key, const std::string& origin) {
    if (key == "seed") throw InputError("{}: list the seeds under `seeds`", origin);
    if (key == "out") throw InputError("{}: the sweep chooses each trial's `out`", origin);
    if (key == "train.max_steps" && !file.halving.rungs.empty()) {
      throw InputError("{}: halving.rungs already sets train.max_steps", origin);
    }
    const bool is_new = std::ranges::count(keys, key) == 0;
    if (is_new) keys.push_back(key);
    return is_new;
  };
  for (const Variant& variant : file.variants) {
    for (const Setting& setting : variant.settings) add(setting.key, setting.origin);
  }
  for (const auto* dimensions : {&file.grid, &file.random}) {
    for (const Dimension& dimension : *dimensions) {
      if (add(dimension.key, dimension.origin)) continue;
      throw InputError("{}: {} may be in only one of variants, grid and random", dimension.origin,
                       dimension.key);
    }
  }
  return keys;
}

}  // namespace magnet::sweep
