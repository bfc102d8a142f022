#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "data/sources/source_tree.h"
#include "graphs/front_end.h"
#include "scan/outline.h"

namespace magnet::scan {

using SourceFile = TreeFile;

// A block is a run of statements, or of small members of a class or a file.
enum class Kind : uint8_t { function, block, class_, file };
inline constexpr std::array<std::string_view, 4> kKindNames = {"function", "block", "class",
                                                               "file"};

struct Function;

// Code that can be a side of a clone.
struct Piece {
  Kind kind = Kind::function;
  Language language = kDefaultLanguage;
  const SourceFile* file = nullptr;
  const Outline* outline = nullptr;
  std::string_view name;  // of a block, that of the function or class around it
  Stretch stretch;
  uint32_t scope = 0;               // the innermost around it, or the one that it is
  const Function* owner = nullptr;  // the innermost function around it

  std::string_view kind_name() const { return kKindNames.at(static_cast<size_t>(kind)); }
  // Only pieces of one family are compared.
  Language family() const { return front_end(language).family; }
  size_t tokens() const { return stretch.tokens; }
  // Orders by tree, file and line, with an outer piece before those within it.
  auto position() const {
    return std::tuple(file, stretch.start, ~stretch.end, stretch.first_step, ~stretch.tokens, kind);
  }
};

struct Function : Piece {
  const Definition* definition = nullptr;

  // Equal for functions that have the same graphs.
  uint64_t key() const;
};

inline bool lies_before(const Piece* a, const Piece* b) {
  return a->position() < b->position();
}

}  // namespace magnet::scan
