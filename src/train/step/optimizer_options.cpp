#include "train/step/optimizer_options.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace magnet {
namespace {

bool names_weight(const std::string& pattern, const std::string& weight) {
  return ::fnmatch(pattern.c_str(), weight.c_str(), 0) == 0 ||
         ::fnmatch((pattern + ".*").c_str(), weight.c_str(), 0) == 0;
}

std::pair<std::string, double> parse_rate(const std::string& entry) {
  const size_t colon = entry.rfind(':');
  if (colon == std::string::npos) {
    throw InputError("optimizer.rates: expected NAME:FACTOR, such as embedding:0.1, not '{}'",
                     entry);
  }
  const std::string pattern = entry.substr(0, colon), key = "the factor of " + pattern;
  double factor = 1;
  Schema schema;
  schema.real(key, factor, kPositive);
  schema.apply({{key, entry.substr(colon + 1), "optimizer.rates"}});
  return {pattern, factor};
}

std::vector<std::string> weights_named(const std::string& pattern, const Parameters& parameters,
                                       const char* key) {
  std::vector<std::string> found;
  std::set<std::string> layers;
  for (const Parameters::Entry& entry : parameters.entries()) {
    if (names_weight(pattern, entry.name)) found.push_back(entry.name);
    layers.insert(entry.name.substr(0, entry.name.find('.')));
  }
  if (found.empty()) {
    throw InputError("{}: '{}' names no weight of this model, whose layers are {}", key, pattern,
                     fmt::join(layers, ", "));
  }
  return found;
}

}  // namespace

void OptimizerOptions::declare(Schema& schema) {
  schema.real("optimizer.learning_rate", learning_rate, kPositive);
  schema.real("optimizer.beta1", beta1, kShareBelowOne);
  schema.real("optimizer.beta2", beta2, kShareBelowOne);
  schema.real("optimizer.epsilon", epsilon, {.low = 1e-30});  // not zero in fp32
  schema.real("optimizer.clip_norm", clip_norm, kNotNegative);
  schema.real("optimizer.weight_decay", weight_decay, kNotNegative);
  schema.list("optimizer.rates", rates);
  schema.list("optimizer.frozen", frozen);
}

void OptimizerOptions::check() const {
  std::ranges::for_each(rates, parse_rate);
}

void OptimizerOptions::apply_to(Parameters& parameters) const {
  for (const std::string& entry : rates)
    weights_named(parse_rate(entry).first, parameters, "optimizer.rates");
  for (const std::string& pattern : frozen) {
    for (const std::string& name : weights_named(pattern, parameters, "optimizer.frozen"))
      parameters.freeze(name);
  }
  if (std::ranges::all_of(parameters.entries(), [](const auto& one) { return one.tags.frozen; })) {
    throw InputError("optimizer.frozen leaves no weight to train");
  }
}

double OptimizerOptions::rate_factor(const std::string& weight) const {
  double found = 1;
  for (const std::string& entry : rates) {
    const auto [pattern, factor] = parse_rate(entry);
    if (names_weight(pattern, weight)) found = factor;
  }
  return found;
}

}  // namespace magnet
