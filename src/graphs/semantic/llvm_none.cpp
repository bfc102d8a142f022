#include "graphs/semantic/llvm_reader.h"

namespace magnet {

std::string llvm_version() {
  return "";
}

std::vector<ssa::Function> read_llvm(std::string_view /*bytes*/) {
  throw Uncompilable("this magnet was built without LLVM");
}

}  // namespace magnet
