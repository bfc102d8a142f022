#include "models/general/dead_code.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace magnet::general {
namespace {

// The language or its library calls these.
bool runs_unnamed(std::string_view name) {
  constexpr auto kCalledBack = std::to_array<std::string_view>(
      {"main", "run", "compare", "compareTo", "equals", "hashCode"});
  return std::ranges::count(kCalledBack, name) > 0 || name.starts_with("operator") ||
         name.starts_with("__");
}

bool is_definition(const Outline& outline, int32_t node) {
  const Outline::Place& place = outline[node];
  if (place.name == kNone || runs_unnamed(outline.text(place.name))) return false;
  if (place.function != kNone) return place.function == node;
  // In Python, an assignment outside any function is the program itself.
  if (outline.text(outline.kind(node)) == "assignment") return false;
  return place.syntax == Syntax::binding || place.syntax == Syntax::array;
}

bool is_program(const Outline& outline) {
  bool is_script = false;
  for (int32_t node = 0; node < outline.size(); ++node) {
    const Outline::Place& place = outline[node];
    if (place.function == node && place.name != kNone && outline.text(place.name) == "main")
      return true;
    if (place.function != kNone || place.naming != Naming::callee) continue;
    is_script |= std::ranges::any_of(outline.tokens(node), [&](uint32_t token) {
      return outline.text(token) == "print" || outline.text(token) == "input";
    });
  }
  return is_script;
}

bool stands_for_input(std::string_view word) {
  constexpr auto kWhole =
      std::to_array<std::string_view>({"cin", "input", "raw_input", "read", "fread", "open", "gets",
                                       "fgets", "getc", "fgetc", "getline"});
  constexpr auto kParts = std::to_array<std::string_view>(
      {"scanf", "stdin", "getchar", "Scanner", "Reader", "InputStream"});
  return std::ranges::count(kWhole, word) > 0 ||
         std::ranges::any_of(kParts, [&](auto part) { return word.find(part) != word.npos; });
}

// Macros count, since they are never dead.
bool reads_input(const Outline& outline, const std::vector<bool>& dead) {
  for (int32_t node = 0; node < outline.size(); node = dead[node] ? outline[node].end : node + 1) {
    const auto is_input = [&](uint32_t token) { return stands_for_input(outline.text(token)); };
    if (!dead[node] && std::ranges::any_of(outline.tokens(node), is_input)) return true;
  }
  return false;
}

}  // namespace

std::vector<bool> find_dead_definitions(const Outline& outline) {
  std::vector<bool> dead(outline.size());
  if (!is_program(outline)) return dead;

  std::unordered_map<uint32_t, std::vector<int32_t>> waiting;  // definitions, by name
  std::vector<uint32_t> named;
  for (int32_t node = 0; node < outline.size();) {
    if (is_definition(outline, node)) {
      dead[node] = true;
      waiting[outline[node].name].push_back(node);
      node = outline[node].end;
    } else {
      std::ranges::copy(outline.tokens(node++), std::back_inserter(named));
    }
  }
  while (!named.empty()) {
    const auto woken = waiting.extract(named.back());
    named.pop_back();
    if (!woken) continue;
    for (const int32_t node : woken.mapped()) {
      dead[node] = false;
      std::ranges::copy(outline.tokens(node, outline[node].end), std::back_inserter(named));
    }
  }
  // Such as a library, whose `main` only tries one of its functions or prints a version.
  if (!reads_input(outline, dead)) dead.assign(dead.size(), false);
  return dead;
}

}  // namespace magnet::general
