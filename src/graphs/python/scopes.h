#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/syntax_tree.h"

namespace magnet::python {

struct Variable {
  uint32_t owner = 0;       // the function in whose steps it lives
  bool holds_data = false;  // something other than def, class and import binds it
  bool is_defined = false;  // one of those does
  // While the body of a for loop over it is lowered: the variables that stand in for it there.
  std::vector<uint32_t> loop_copies = {};
  std::vector<uint32_t> functions = {};  // that def has bound to it
  // The scope of the class that it names or, as `self` or `cls`, belongs to.
  std::optional<uint32_t> members = std::nullopt;
};

// Resolves names as Python does: a name that is bound anywhere in a scope is local to all of it.
// One that nothing binds is the module's.
class Scopes {
 public:
  // Makes a scope the current one while it lives. The first is the module's.
  class Entered {
   public:
    Entered(Scopes& scopes, const SyntaxNode& node, uint32_t function);
    Entered(const Entered&) = delete;
    Entered& operator=(const Entered&) = delete;
    ~Entered() { scopes_.current_ = outer_; }

   private:
    Scopes& scopes_;
    uint32_t outer_;
  };

  uint32_t current() const { return current_; }
  uint32_t function() const { return scopes_[current_].function; }

  uint32_t find(std::string_view name);
  // One of the current function that no name refers to.
  uint32_t new_variable();
  Variable& operator[](uint32_t variable) { return variables_[variable]; }
  const Variable& operator[](uint32_t variable) const { return variables_[variable]; }

  // Of the current scope, which is a class's.
  void add_base(uint32_t variable) { scopes_[current_].bases.push_back(variable); }
  // Null unless the class, or a base of it in this file, has that member.
  const Variable* find_member(uint32_t scope, std::string_view name) const;

 private:
  struct Scope {
    uint32_t outer;
    uint32_t function;
    bool is_class;
    std::unordered_map<std::string_view, uint32_t> names = {};
    std::vector<uint32_t> bases = {};
  };

  uint32_t bind(uint32_t scope, std::string_view name);

  std::deque<Scope> scopes_;
  std::deque<Variable> variables_;
  uint32_t current_ = 0;
};

}  // namespace magnet::python
