#pragma once

// What a scan keeps of a file besides its functions: enough to find copied statements and classes.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graphs/definitions.h"
#include "scan/marks.h"

namespace magnet::scan {

inline constexpr uint32_t kNowhere = UINT32_MAX;  // as an index

// The cache stores the next types as bytes, so they have no padding.

// Consecutive tokens. Its hashes know neither comments nor layout.
struct Stretch {
  uint64_t exact = 0;
  uint64_t loose = 0;  // without variables and literals, but with the names of calls and members
  uint64_t shape = 0;  // without any name or literal
  uint32_t start = 0;  // the file's own lines, from 1 and inclusive
  uint32_t end = 0;
  uint32_t first_step = 0;
  uint32_t steps = 0;
  uint64_t tokens = 0;
};

// A line, if each statement, each head of one and each closing brace had its own.
struct Step {
  uint32_t loose = 0;
  uint32_t tokens = 0;
};

// A statement, or a member of a class or a file.
struct Item {
  Stretch stretch;
  uint64_t sequence = 0;
};

// What lies around a piece of code, as indices of the innermost of each.
struct Surroundings {
  uint32_t function = kNowhere;
  uint32_t scope = 0;
};

// Items that follow one another.
struct Sequence {
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t parent = kNowhere;  // the item that holds them
  uint32_t holds_statements = 0;
  Surroundings around;
};

// The file without its imports, or a class.
struct Scope {
  Stretch stretch;
  uint32_t parent = kNowhere;
  uint32_t depth = 0;
};

struct FunctionPlace {
  Stretch stretch;  // empty for the top level of a script
  Surroundings around;
  uint64_t item = kNowhere;  // the innermost that it is or lies in
};

struct Outline {
  FileDefinitions definitions;  // with the lambdas and initializers that lie in no function
  std::vector<FunctionPlace> places = {};  // for each of those
  uint32_t script = kNowhere;              // the one that is no single stretch of the file
  std::vector<Step> steps = {};
  std::vector<Item> items = {};
  std::vector<Sequence> sequences = {};
  std::vector<Scope> scopes = {};  // the file first
  std::vector<std::string> scope_names = {};
  Marks marks = {};
  std::vector<uint32_t> code_lines = {};  // on which its tokens start, ascending
  bool is_utf8 = true;

  std::span<const Step> steps_of(const Stretch& stretch) const {
    return std::span(steps).subspan(stretch.first_step, stretch.steps);
  }
};

Outline outline_source(std::string_view source, Language language);

}  // namespace magnet::scan
