#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graphs/variables.h"

namespace magnet::java {

// Resolves calls to the methods of one file, by class, name and number of arguments.
class Classes {
 public:
  static constexpr uint32_t kTopLevel = 0;  // the class of bare members
  static constexpr std::string_view kConstructor = "<init>";

  struct Method {
    uint32_t function;
    size_t parameters;
    bool variadic;
  };

  struct Call {
    enum class Receiver : uint8_t { implicit, self, parent, typed };

    uint32_t caller;  // a class
    Receiver receiver;
    std::string_view type;  // of a typed receiver
    std::string_view name;
    std::optional<size_t> arguments;  // unknown for a method reference
  };

  uint32_t add_class(std::string_view name, std::string_view parent, uint32_t outer);
  void add_method(uint32_t owner, std::string_view name, Method method);

  // Empty for anonymous classes.
  std::string_view name_of(uint32_t owner) const { return classes_[owner].name; }

  // Overloads that take as many arguments cannot be told apart without types, so all are returned.
  std::vector<uint32_t> resolve(const Call& call) const;

 private:
  struct Class {
    std::string_view name;
    std::string_view parent;
    uint32_t outer = kTopLevel;
  };

  std::optional<uint32_t> named(std::string_view name) const;
  std::vector<uint32_t> find_inherited(std::optional<uint32_t> owner, const Call& call) const;

  std::vector<Class> classes_{Class{}};
  std::unordered_map<std::string_view, uint32_t> by_name_;
  std::map<std::pair<uint32_t, std::string_view>, std::vector<Method>> methods_;
};

}  // namespace magnet::java
