#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "base/settings.h"

namespace magnet {

// The values that a real key may take.
struct Interval {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  bool open_low = false;
  bool open_high = false;
};
inline constexpr Interval kNotNegative{};
inline constexpr Interval kPositive{.open_low = true};
inline constexpr Interval kShare{.high = 1};
inline constexpr Interval kShareBelowOne{.high = 1, .open_high = true};

// When a key may take another value. Each level includes the ones before it.
enum class Change : uint8_t {
  in_new_run,  // it shapes the result
  on_resume,   // a budget, or how the run is reported
  in_sweep,    // only where and how fast the work is done, so trials that differ in it compare
};

// What a run that starts from a trained model takes over from it.
enum class Inherit : uint8_t {
  never,
  unless_set,
  always,  // the weights mean nothing under another value
};

// The rules of one key, which are given where it is declared.
class KeyRules {
 public:
  // With `only_if`, the key is fixed whenever that is false.
  KeyRules& may_change(Change when, std::function<bool()> only_if = {});
  KeyRules& inherited(Inherit how);

  bool allows(Change when) const { return when <= change_ && (!only_if_ || only_if_()); }
  Inherit inheritance() const { return inherit_; }

 private:
  Change change_ = Change::in_new_run;
  std::function<bool()> only_if_;
  Inherit inherit_ = Inherit::never;
};

// The valid keys, each bound to the field that it sets. Every component declares its own, and a
// field's initial value is the key's default. The fields must outlive the schema.
class Schema {
 public:
  using Words = std::vector<std::string>;

  KeyRules& integer(std::string key, int64_t& field, int64_t low,
                    int64_t high = std::numeric_limits<int32_t>::max());
  KeyRules& real(std::string key, double& field, Interval allowed);
  KeyRules& flag(std::string key, bool& field);
  // With `choices`, nothing else is accepted.
  KeyRules& text(std::string key, std::string& field, Words choices = {});
  KeyRules& list(std::string key, Words& field, Words choices = {});
  KeyRules& reals(std::string key, std::vector<double>& field, Interval allowed);
  // A list whose items may hold spaces.
  KeyRules& paths(std::string key, Words& field);

  // Null for an unknown key.
  const KeyRules* rules(std::string_view key) const;

  // An unknown key or a bad value is an InputError that says what was probably meant.
  void apply(const Settings& settings) const;

  // The fields' present values, as one object with dotted keys.
  nlohmann::json values() const;
  std::string to_yaml() const;

 private:
  struct Integer {
    int64_t* field;
    int64_t low;
    int64_t high;
    void set(const Setting& setting) const;
  };
  struct Real {
    double* field;
    Interval allowed;
    void set(const Setting& setting) const;
  };
  struct Flag {
    bool* field;
    void set(const Setting& setting) const;
  };
  struct Text {
    std::string* field;
    Words choices;
    void set(const Setting& setting) const;
  };
  struct List {
    Words* field;
    Words choices;
    void set(const Setting& setting) const;
  };
  struct Reals {
    std::vector<double>* field;
    Interval allowed;
    void set(const Setting& setting) const;
  };
  struct Paths {
    Words* field;
    void set(const Setting& setting) const;
  };
  using Binding = std::variant<Integer, Real, Flag, Text, List, Reals, Paths>;
  struct Key {
    std::string name;
    Binding binding;
    KeyRules rules = {};
  };

  KeyRules& add(std::string key, Binding binding);
  std::string nearest_key(const std::string& unknown) const;

  std::vector<Key> keys_;
};

}  // namespace magnet
