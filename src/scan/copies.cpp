#include "scan/copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/hash.h"

namespace magnet::scan {

std::vector<Copies> gather_copies(const std::vector<Function>& functions, const Options& options) {
  std::map<uint64_t, Copies> by_shape;
  for (const Function& function : functions) {
    const auto& [exact_hash, tokens, lines] = function.definition->signature;
    if (tokens.size() < options.min_tokens || lines.size() < options.min_lines) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(tokens.data()),
                                 tokens.size() * sizeof(tokens[0]));
    by_shape[hash_bytes(bytes, fmt::underlying(function.family()))].push_back(&function);
  }
  std::vector<Copies> sets;
  for (auto& [shape, copies] : by_shape) {
    std::ranges::stable_sort(copies, {}, [](const Function* function) {
      return std::pair(function->definition->signature.exact_hash, function->language);
    });
    sets.push_back(std::move(copies));
  }
  return sets;
}

}  // namespace magnet::scan
