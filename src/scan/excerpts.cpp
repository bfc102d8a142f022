#include "scan/excerpts.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/log.h"
#include "graphs/source_text.h"

namespace magnet::scan {

std::span<const std::string> Excerpts::lines_of(const Piece& piece) {
  const auto [entry, is_new] = files_.try_emplace(piece.file);
  std::vector<std::string>& lines = entry->second;
  try {
    if (is_new) {
      const std::filesystem::path path = result_.trees[piece.file->tree] / piece.file->path;
      const SourceText source = prepare_source(read_tree_file(path, result_.encoding));
      for (const auto line : std::views::split(source.text, '\n')) {
        lines.emplace_back(line.begin(), line.end());
      }
    }
  } catch (const InputError& fault) {
    log_warning("its code is not shown: {}", fault.what());
  }
  const size_t end = std::min<size_t>(piece.stretch.end, lines.size());
  const size_t first = std::min<size_t>(piece.stretch.start - 1, end);
  return std::span(lines).subspan(first, end - first);
}

}  // namespace magnet::scan
