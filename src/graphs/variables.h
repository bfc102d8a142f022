#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace magnet {

// Resolves the names of one file to variables. A name that nothing declares is a field or a
// global, since a bare function comes without its surroundings.
class Variables {
 public:
  // Ends the declarations made while it lives.
  class Scope {
   public:
    explicit Scope(Variables& variables)
        : variables_(variables), outer_(variables.declared_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Variables& variables_;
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

}  // namespace magnet
