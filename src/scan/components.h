#pragma once

#include <unordered_map>

#include "scan/piece.h"

namespace magnet::scan {

// A union-find forest. A root is the earliest piece of its component.
class Components {
 public:
  const Piece* root_of(const Piece* piece) {
    const Piece* parent = parents_.try_emplace(piece, piece).first->second;
    while (parent != piece) {
      piece = parents_[piece] = parents_[parent];
      parent = parents_[piece];
    }
    return piece;
  }

  // Returns whether they were apart.
  bool join(const Piece* a, const Piece* b) {
    a = root_of(a);
    b = root_of(b);
    if (lies_before(a, b)) {
      parents_[b] = a;
    } else {
      parents_[a] = b;
    }
    return a != b;
  }

 private:
  std::unordered_map<const Piece*, const Piece*> parents_;
};

}  // namespace magnet::scan
