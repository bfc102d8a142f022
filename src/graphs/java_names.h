#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace magnet {

// Resolves the names of one file to variables. A name that nothing declares is a field, since a
// bare method comes without its class.
class JavaVariables {
 public:
  // Ends the declarations made while it lives.
  class Scope {
   public:
    explicit Scope(JavaVariables& variables)
        : variables_(variables), outer_(variables.declared_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    JavaVariables& variables_;
    size_t outer_;
  };

  // A variable that no name refers to yet. Later ones have greater numbers.
  uint32_t new_local(std::string_view type = {});
  uint32_t count() const { return variables_.size(); }

  void declare(std::string_view name, uint32_t variable);
  void declare_field(std::string_view owner, std::string_view name, std::string_view type);

  uint32_t find(std::string_view name);
  uint32_t find_field(std::string_view name);
  // `owner.this.name`, which an inner class's field of the same name does not hide.
  uint32_t find_field_of(std::string_view owner, std::string_view name);

  bool is_local(uint32_t variable) const { return variables_[variable].local; }
  // The simple name of the declared type; empty if there is no declaration.
  std::string_view type_of(uint32_t variable) const { return variables_[variable].type; }

 private:
  struct Variable {
    std::string_view type;
    bool local;
  };
  // What one name means, innermost last.
  struct Meanings {
    std::vector<uint32_t> any;
    std::vector<uint32_t> fields;
  };

  std::vector<Variable> variables_;
  std::unordered_map<std::string_view, Meanings> names_;
  std::vector<std::vector<uint32_t>*> declared_;
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> fields_by_owner_;
};

// Resolves calls to the methods of one file, by class, name and number of arguments.
class JavaClasses {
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

}  // namespace magnet
