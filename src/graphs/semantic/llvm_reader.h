#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/semantic/ssa.h"

namespace magnet {

// Code that does not compile, or IR that cannot be read. It never leaves this layer.
class Uncompilable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Empty in a build without LLVM.
std::string llvm_version();

// Reads LLVM IR, as text or as bitcode, and returns its own functions after mem2reg and
// simplifycfg. Those that came from headers are left out. Throws Uncompilable. For any thread.
// Bitcode must be clang's own: see Compiler::disassemble.
std::vector<ssa::Function> read_llvm(std::string_view bytes);

}  // namespace magnet
