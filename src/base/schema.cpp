#include "base/schema.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>

#include "base/error.h"

namespace magnet {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column <= b.size(); ++column) {
      const size_t replace = diagonal + (letter == b[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replace, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
  return text;
}

std::string_view last_part(std::string_view key) {
  return key.substr(key.rfind('.') + 1);
}

InputError bad_value(const Setting& setting, std::string_view expected) {
  return InputError("{}: {} must be {}, not '{}'", setting.origin, setting.key, expected,
                    setting.value);
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::string checked_choice(const Setting& setting, const std::string& word,
                           const Schema::Words& choices) {
  if (choices.empty()) return word;
  std::string lower = lower_case(word);
  if (std::ranges::find(choices, lower) != choices.end()) return lower;
  const auto nearest = std::ranges::min_element(
      choices, {}, [&](const std::string& choice) { return edit_distance(lower, choice); });
  throw InputError("{}: {} cannot be '{}'; did you mean '{}'? The choices are {}", setting.origin,
                   setting.key, word, *nearest, fmt::join(choices, ", "));
}

Schema::Words words_of(std::string list) {
  std::ranges::replace_if(
      list, [](char sign) { return std::string_view("[],\"'").find(sign) != std::string::npos; },
      ' ');
  std::istringstream words(list);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

KeyRules& KeyRules::may_change(Change when, std::function<bool()> only_if) {
  change_ = when;
  only_if_ = std::move(only_if);
  return *this;
}

KeyRules& KeyRules::inherited(Inherit how) {
  inherit_ = how;
  return *this;
}

void Schema::Integer::set(const Setting& setting) const {
  const auto number = parse_number<int64_t>(setting.value);
  if (!number || *number < low || *number > high) {
    throw bad_value(setting, fmt::format("a whole number from {} to {}", low, high));
  }
  *field = *number;
}

void Schema::Real::set(const Setting& setting) const {
  const auto number = parse_number<double>(setting.value);
  if (number && std::isfinite(*number) &&
      (allowed.open_low ? *number > allowed.low : *number >= allowed.low) &&
      (allowed.open_high ? *number < allowed.high : *number <= allowed.high)) {
    *field = *number;
    return;
  }
  std::string expected =
      fmt::format("a number {} {}", allowed.open_low ? "above" : "of at least", allowed.low);
  if (std::isfinite(allowed.high)) {
    expected += fmt::format(" and {} {}", allowed.open_high ? "below" : "at most", allowed.high);
  }
  throw bad_value(setting, expected);
}

void Schema::Flag::set(const Setting& setting) const {
  if (!YAML::convert<bool>::decode(YAML::Node(setting.value), *field)) {
    throw bad_value(setting, "true or false");
  }
}

void Schema::Text::set(const Setting& setting) const {
  *field = checked_choice(setting, setting.value, choices);
}

void Schema::List::set(const Setting& setting) const {
  field->clear();
  for (const std::string& given : words_of(setting.value)) {
    const std::string word = checked_choice(setting, given, choices);
    if (std::ranges::count(*field, word) > 0) throw bad_value(setting, "a list without repeats");
    field->push_back(word);
  }
}

void Schema::Reals::set(const Setting& setting) const {
  field->clear();
  for (const std::string& word : words_of(setting.value)) {
    Real{&field->emplace_back(), allowed}.set({setting.key, word, setting.origin});
  }
}

void Schema::Paths::set(const Setting& setting) const {
  const std::string& value = setting.value;
  const bool in_brackets = value.starts_with('[') && value.ends_with(']');
  std::istringstream items(in_brackets ? value.substr(1, value.size() - 2) : value);
  field->clear();
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    if (!item.empty()) field->push_back(item);
  }
}

KeyRules& Schema::add(std::string key, Binding binding) {
  return keys_.emplace_back(Key{std::move(key), std::move(binding)}).rules;
}

KeyRules& Schema::integer(std::string key, int64_t& field, int64_t low, int64_t high) {
  return add(std::move(key), Integer{&field, low, high});
}

KeyRules& Schema::real(std::string key, double& field, Interval allowed) {
  return add(std::move(key), Real{&field, allowed});
}

KeyRules& Schema::flag(std::string key, bool& field) {
  return add(std::move(key), Flag{&field});
}

KeyRules& Schema::text(std::string key, std::string& field, Words choices) {
  return add(std::move(key), Text{&field, std::move(choices)});
}

KeyRules& Schema::list(std::string key, Words& field, Words choices) {
  return add(std::move(key), List{&field, std::move(choices)});
}

KeyRules& Schema::reals(std::string key, std::vector<double>& field, Interval allowed) {
  return add(std::move(key), Reals{&field, allowed});
}

KeyRules& Schema::paths(std::string key, Words& field) {
  return add(std::move(key), Paths{&field});
}

const KeyRules* Schema::rules(std::string_view key) const {
  const auto found = std::ranges::find(keys_, key, &Key::name);
  return found == keys_.end() ? nullptr : &found->rules;
}

void Schema::apply(const Settings& settings) const {
  for (const Setting& setting : settings) {
    const auto key = std::ranges::find(keys_, setting.key, &Key::name);
    if (key != keys_.end()) {
      std::visit([&](const auto& binding) { binding.set(setting); }, key->binding);
      continue;
    }
    const auto in_section = [&](const Key& known) {
      return known.name.starts_with(setting.key + ".");
    };
    // A heading whose keys are all commented out sets nothing.
    if (setting.value.empty() && std::ranges::any_of(keys_, in_section)) continue;
    if (const std::string nearest = nearest_key(setting.key); !nearest.empty()) {
      throw InputError("{}: unknown key '{}'; did you mean '{}'?", setting.origin, setting.key,
                       nearest);
    }
    const std::string section = setting.key.substr(0, setting.key.find('.')) + ".";
    std::set<std::string> siblings, sections;
    for (const Key& known : keys_) {
      if (known.name.starts_with(section)) siblings.insert(known.name);
      sections.insert(known.name.substr(0, known.name.find('.')));
    }
    throw InputError("{}: unknown key '{}'. The keys {} {}", setting.origin, setting.key,
                     siblings.empty() ? "begin with" : "of that section are",
                     fmt::join(siblings.empty() ? sections : siblings, ", "));
  }
}

std::string Schema::nearest_key(const std::string& unknown) const {
  const std::string wanted = lower_case(unknown);
  const std::string_view name = last_part(wanted);
  // Besides slips of the hand, users put a name in the wrong section, or give its initials (lr).
  const auto distance = [&](const Key& key) {
    const std::string_view known = last_part(key.name);
    std::string initials;
    for (size_t at = 0; at < known.size(); ++at) {
      if (at == 0 || known[at - 1] == '_') initials += known[at];
    }
    const bool shortened = name == initials || (name.size() > 3 && known.starts_with(name));
    const size_t by_name = shortened ? 1 : edit_distance(name, known);
    return std::pair(by_name, edit_distance(wanted, key.name));
  };
  const Key& nearest = *std::ranges::min_element(keys_, {}, distance);
  const auto [by_name, as_a_whole] = distance(nearest);
  // A key that is merely the least unlike would mislead.
  return by_name <= 1 + name.size() / 4 || as_a_whole <= 2 ? nearest.name : "";
}

nlohmann::json Schema::values() const {
  nlohmann::json values = nlohmann::json::object();
  for (const Key& key : keys_) {
    std::visit([&](const auto& binding) { values[key.name] = *binding.field; }, key.binding);
  }
  return values;
}

std::string Schema::to_yaml() const {
  YAML::Node root;
  for (const Key& key : keys_) {
    const size_t dot = key.name.find('.');
    YAML::Node node = dot == std::string::npos
                          ? root[key.name]
                          : root[key.name.substr(0, dot)][key.name.substr(dot + 1)];
    if (const auto* real = std::get_if<Real>(&key.binding)) {
      node = fmt::format("{}", *real->field);  // the shortest form that reads back the same
    } else if (const auto* reals = std::get_if<Reals>(&key.binding)) {
      node = YAML::Load(fmt::format("[{}]", fmt::join(*reals->field, ", ")));
    } else {
      std::visit([&](const auto& binding) { node = *binding.field; }, key.binding);
      node.SetStyle(YAML::EmitterStyle::Flow);
    }
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace magnet
