#include "graphs/c/words.h"

#include <algorithm>
#include <unordered_map>

namespace magnet::c {
namespace {

constexpr size_t kLongestPrefix = 4;

bool is_capital(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool is_small(char byte) {
  return byte >= 'a' && byte <= 'z';
}

std::unordered_map<std::string_view, Keyword> keyword_table() {
  std::unordered_map<std::string_view, Keyword> table;
  const auto add = [&](Keyword keyword, std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) table[word] = keyword;
  };
  add(Keyword::type, {"void", "bool", "char", "short", "int", "long", "float", "double", "signed",
                      "unsigned", "auto"});
  add(Keyword::computed, {"decltype"});
  add(Keyword::tag, {"struct", "class", "union", "enum", "typename"});
  add(Keyword::specifier,
      {"static", "extern", "inline", "__inline", "__inline__", "__forceinline", "register",
       "typedef", "virtual", "friend", "constexpr", "consteval", "constinit", "mutable",
       "thread_local", "__thread", "_Noreturn", "__extension__"});
  add(Keyword::qualifier,
      {"const", "volatile", "restrict", "__restrict", "__restrict__", "_Atomic"});
  add(Keyword::attribute, {"__attribute__", "__attribute", "__declspec", "alignas", "_Alignas",
                           "explicit", "noexcept", "asm", "__asm", "__asm__"});
  add(Keyword::statement, {"if", "else", "for", "while", "do", "switch", "case", "default",
                           "return", "break", "continue", "goto", "co_return", "co_yield"});
  add(Keyword::other, {"operator", "template",  "namespace", "using",         "requires",
                       "concept",  "try",       "catch",     "throw",         "new",
                       "delete",   "sizeof",    "alignof",   "static_assert", "_Static_assert",
                       "public",   "protected", "private",   "co_await",      "and",
                       "or",       "not",       "xor",       "bitand",        "bitor",
                       "compl",    "not_eq",    "this"});
  return table;
}

}  // namespace

Keyword keyword_of(const Token& token) {
  static const std::unordered_map<std::string_view, Keyword> table = keyword_table();
  if (!token.is_word()) return Keyword::none;
  const auto found = table.find(token.text);
  return found == table.end() ? Keyword::none : found->second;
}

bool is_name(const Token& token) {
  return token.is_word() && keyword_of(token) == Keyword::none;
}

bool begins_declaration(const Token& token) {
  const Keyword keyword = keyword_of(token);
  return keyword == Keyword::type || keyword == Keyword::tag || keyword == Keyword::specifier ||
         keyword == Keyword::qualifier;
}

bool looks_like_macro(const Token& token) {
  if (!token.is_word()) return false;
  const size_t prefix = token.text.substr(0, kLongestPrefix + 1).find('_');
  const auto is_in_capitals = [](std::string_view text, int fewest) {
    return std::ranges::none_of(text, is_small) &&
           std::ranges::count_if(text, is_capital) >= fewest;
  };
  return is_in_capitals(token.text, 2) ||
         (prefix != std::string_view::npos && is_in_capitals(token.text.substr(prefix), 6));
}

bool looks_like_attribute(const Token& token) {
  if (token.text.starts_with("__") && token.text.ends_with("__")) return true;
  return (looks_like_macro(token) || token.text.starts_with("__")) &&
         has_part(token,
                  {"api",        "winapi",    "export",    "extern",   "inline",     "forceinline",
                   "static",     "constexpr", "nodiscard", "noreturn", "deprecated", "unused",
                   "attribute",  "attr",      "align",     "aligned",  "host",       "device",
                   "visibility", "cdecl",     "stdcall",   "callback", "restrict",   "user",
                   "explicit",   "bounds"});
}

bool has_part(const Token& word, std::initializer_list<std::string_view> parts) {
  const std::string_view text = word.text;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = std::max(end, begin + 1)) {
    end = begin;
    while (end < text.size() && is_capital(text[end])) ++end;
    while (end < text.size() && is_small(text[end])) ++end;
    const auto spells = [&](std::string_view part) {
      return std::ranges::equal(text.substr(begin, end - begin), part,
                                [](char ours, char theirs) { return (ours | 0x20) == theirs; });
    };
    if (std::ranges::any_of(parts, spells)) return true;
  }
  return false;
}

}  // namespace magnet::c
