#pragma once

// The language-neutral form of a function. Front ends write it; the CFG, the DFG and the SSA form
// are built from it alone.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graphs/graph.h"

namespace magnet {

struct SyntaxNode;

// A variable, or one member of the object that it refers to.
struct Place {
  static constexpr uint32_t kWhole = 0;     // the variable with all its members
  static constexpr uint32_t kAddress = 1;   // the variable without its members; only ever read
  static constexpr uint32_t kElements = 2;  // all the elements of an array
  static constexpr uint32_t kFirstField = 3;

  uint32_t variable = 0;
  uint32_t member = kWhole;

  auto operator<=>(const Place&) const = default;
};

struct Access {
  enum class Mode : uint8_t { read, write, may_write };

  Place place;
  Mode mode = Mode::read;
};

// One instruction of a step's three-address code.
struct Operation {
  enum class Form : uint8_t { compute, call, constant, input, read, write, copy };

  Form form = Form::compute;
  std::string_view word = {};    // an opcode, a callee, a constant's text or a variable's name
  std::string_view detail = {};  // a predicate, a field, or the class of a static callee
  std::string_view type = {};    // of the result; empty if there is none
  uint32_t variable = 0;         // a local one, that is read or written
  std::vector<uint32_t> operands = {};  // earlier operations of the same step
  bool has_receiver = false;            // a call's first operand is no argument
};

// One node of the CFG and of the DFG.
struct Step {
  Node node;
  std::vector<Access> accesses;   // in the order of evaluation
  std::vector<uint32_t> callees;  // functions of the same file
  std::vector<Operation> code;    // for the semantic graph, if the front end is asked for it
  bool returns_value = false;     // to the function's caller
};

using LabelId = uint32_t;
// The end of the innermost function or closure. Front ends number their own labels after it.
inline constexpr LabelId kReturnLabel = 1;

struct Statement;
using Block = std::vector<Statement>;

// Runs a step and goes on.
struct Run {
  uint32_t step = 0;
  bool may_throw = true;
};

// Every break, continue, yield, return and goto is a Jump to a Label.
struct Label {
  LabelId id = 0;
};
struct Jump {
  LabelId target = 0;
};

struct Throw {
  std::vector<std::string_view> types;  // those that the exception is known to have
};

// A whole else-if chain, so that a long one does not nest.
struct If {
  struct Arm {
    Block test;
    Block body;
  };
  std::vector<Arm> arms;
  Block otherwise;
};

// Repeats `test` and `rest`, and may leave between them. A do-while has its body in `test`.
struct Loop {
  Block test;
  Block rest;
  bool endless = false;
};

// Goes to one case. Each body falls through into the next.
struct Switch {
  struct Case {
    Block pattern;         // empty for constants
    bool guarded = false;  // the pattern may still pass control to a later case
    Block body;
  };
  std::vector<Case> cases;
  bool exhaustive = false;
};

struct Try {
  struct Handler {
    std::vector<std::string_view> types;
    Block body;
  };
  Block body;
  std::vector<Handler> handlers;
  Block otherwise;  // after a body that threw nothing; the handlers do not cover it
  Block cleanup;
};

// The lambdas of one statement. Any may run, and none can jump or throw out of itself.
struct Closures {
  std::vector<Block> bodies;
};

struct Statement {
  std::variant<Run, Label, Jump, Throw, If, Loop, Switch, Try, Closures> form;
};

struct Function {
  std::string name;
  const SyntaxNode* syntax = nullptr;
  std::vector<Step> steps;  // the entry first and the exit last; neither is run by `body`
  Block body;
  std::shared_ptr<const std::vector<SyntaxNode>> own_syntax = nullptr;  // if `syntax` is a copy
};

}  // namespace magnet
