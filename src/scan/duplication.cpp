#include "scan/duplication.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace magnet::scan {
namespace {

LineCount count_lines(const ScannedFile& file, const std::unordered_set<const Piece*>& cloned) {
  const Outline& outline = *file.outline;
  const std::vector<uint32_t>& lines = outline.code_lines;
  std::vector<bool> is_duplicated(lines.size());
  const auto paint = [&](uint32_t start, uint32_t end, bool value) {
    std::fill(is_duplicated.begin() + (std::ranges::lower_bound(lines, start) - lines.begin()),
              is_duplicated.begin() + (std::ranges::upper_bound(lines, end) - lines.begin()),
              value);
  };
  const Piece* script = file.function_around({outline.script});
  if (script != nullptr && cloned.contains(script)) {
    paint(script->stretch.start, script->stretch.end, true);
    // It does not hold the definitions between its statements.
    for (const FunctionPlace& place : outline.places)
      paint(place.stretch.start, place.stretch.end, false);
    for (const Scope& scope : outline.scopes) {
      if (scope.depth == 1) paint(scope.stretch.start, scope.stretch.end, false);
    }
  }
  for (const Piece* piece : cloned) {
    if (piece != script) paint(piece->stretch.start, piece->stretch.end, true);
  }
  LineCount count;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!file.is_marked(lines[i], lines[i])) count += {1, is_duplicated[i] ? 1U : 0U};
  }
  return count;
}

}  // namespace

Duplication measure_duplication(const Inventory& inventory, const std::vector<ClonePair>& pairs) {
  std::unordered_map<const SourceFile*, std::unordered_set<const Piece*>> cloned;
  for (const ClonePair& pair : pairs) {
    for (const Piece* side : {pair.a, pair.b}) cloned[side->file].insert(side);
  }
  Duplication duplication;
  for (const ScannedFile& file : inventory.scanned) {
    duplication.total += duplication.by_file[file.source] = count_lines(file, cloned[file.source]);
  }
  return duplication;
}

}  // namespace magnet::scan
