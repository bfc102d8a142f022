#pragma once

// Code in static single assignment form, whatever language it came from. The semantic graph is
// built from this alone.

#include <cstdint>
#include <string>
#include <vector>

namespace magnet::ssa {

struct Value {
  enum class Form : uint8_t { operation, phi, constant, input };

  Form form = Form::operation;
  std::string kind = {};    // an opcode, or a callee as `name()`; empty for constants and inputs
  std::string detail = {};  // a constant's text, a predicate or a field's name
  std::string type = {};    // empty if there is no result
  std::string name = {};    // of the variable that holds it, if known
  uint32_t line = 0;
  std::vector<uint32_t> operands = {};
  std::vector<uint32_t> callees = {};  // functions of the same fragment, called or named
  size_t first_argument = 0;           // among the operands of a call, after any receiver
  bool returns = false;                // its operand goes to the function's caller
};

// The kind of a call whose callee is in the fragment or is computed, and whose name says nothing.
inline constexpr const char* kCall = "call";

struct Block {
  std::vector<uint32_t> values;  // its phis and then its operations
  std::vector<uint32_t> successors;
};

struct Function {
  std::string name;
  uint32_t line = 0;
  std::vector<Value> values = {};
  std::vector<uint32_t> parameters = {};
  std::vector<Block> blocks = {};  // the entry first; all can be reached
};

}  // namespace magnet::ssa
