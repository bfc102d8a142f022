#pragma once

#include <cstdint>
#include <vector>

#include "graphs/clone_type.h"

namespace magnet {

struct Graph;
struct SyntaxNode;

// What clone typing needs to know of a fragment. Plain numbers, the same in every process.
struct CloneSignature {
  uint64_t exact_hash = 0;       // of the tokens, without comments or layout
  std::vector<uint32_t> tokens;  // with identifiers and literals abstracted
  std::vector<uint32_t> lines;   // a hash of each pretty-printed line of those tokens
};

CloneSignature clone_signature(const SyntaxNode& root);
// For code that comes without source. Each node counts as a token and as a line.
CloneSignature clone_signature(const Graph& semantic);

// The type that two fragments have if they are clones. Symmetric, and safe on many threads.
CloneType classify_clone(const CloneSignature& a, const CloneSignature& b);

}  // namespace magnet
