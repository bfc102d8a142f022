#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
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

// The valid keys, each bound to the field that it sets. Every component declares its own, and a
// field's initial value is the key's default. The fields must outlive the schema.
class Schema {
 public:
  using Words = std::vector<std::string>;

  void integer(std::string key, int64_t& field, int64_t low,
               int64_t high = std::numeric_limits<int32_t>::max());
  void real(std::string key, double& field, Interval allowed);
  void flag(std::string key, bool& field);
  // With `choices`, nothing else is accepted.
  void text(std::string key, std::string& field, Words choices = {});
  void list(std::string key, Words& field, Words choices = {});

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
  struct Key {
    std::string name;
    std::variant<Integer, Real, Flag, Text, List> binding;
  };

  std::string nearest_key(const std::string& unknown) const;

  std::vector<Key> keys_;
};

}  // namespace magnet
