#pragma once

#include <cstddef>

#include "graphs/c/draft.h"
#include "graphs/language.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

const Grammar& grammar_of(Language language);

inline Language other_dialect(Language language) {
  return language == Language::c ? Language::cpp : Language::c;
}

// File endings often lie about which of the two it is, so the other grammar is taken if it fits
// better. Throws Oversized.
Piece parse_as_either(const Draft& draft, Language language, size_t max_nodes);

}  // namespace magnet::c
