#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graphs/python/scopes.h"
#include "graphs/statements.h"

namespace magnet::python {

// `variable(...)`, or `variable.method(...)`.
struct Call {
  uint32_t variable = 0;
  std::string_view method = {};
};

// A step that is still being worked out.
struct Draft {
  Step step = {};
  Block before = {};  // its comprehensions and lambdas
  std::vector<Call> calls = {};
  std::vector<uint32_t> defined = {};  // the function that it makes, if it is a def
};

// The functions of one file while they are lowered. The first is the module's top level.
class Program {
 public:
  explicit Program(Scopes& scopes) : scopes_(scopes) {}

  uint32_t add_function(std::string name, const SyntaxNode& syntax);
  Function& operator[](uint32_t function) { return functions_[function]; }

  // Into the function of the current scope.
  void emit(Draft&& draft, Block& out, bool may_throw = true);

  // Links the calls, and leads the variables that functions share through them.
  std::vector<Function> finish(bool with_top_level) &&;

 private:
  struct Site {
    uint32_t function;
    uint32_t step;
  };
  // A step that calls a function, or that makes it.
  struct Use {
    Site site;
    uint32_t target;
    bool is_call;
  };

  void link_calls();
  void link_shared_variables();

  Scopes& scopes_;
  std::vector<Function> functions_;
  std::vector<std::pair<Site, Call>> calls_;
  std::vector<Use> uses_;
};

}  // namespace magnet::python
