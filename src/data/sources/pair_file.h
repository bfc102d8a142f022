#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "data/pair.h"
#include "data/sources/corpus.h"

namespace magnet {

inline constexpr uint32_t kUnknownFragment = UINT32_MAX;

// A pair by the numbers of a FragmentTable. Its type is `none` unless the source gave one.
struct SourcePair : Pair {
  // As the file spells them, for a side that is kUnknownFragment. Valid during the visit.
  std::string_view a_name = {};
  std::string_view b_name = {};

  bool is_known() const { return a != kUnknownFragment && b != kUnknownFragment; }
};

using PairVisitor = std::function<void(const SourcePair&)>;

// Streams the file. A name that no fragment has is an InputError unless `skip_unknown`.
// Returns whether the file has a header that names its columns.
bool read_pair_file(const PairFile& file, const FragmentTable& fragments, bool skip_unknown,
                    const PairVisitor& visit);

}  // namespace magnet
