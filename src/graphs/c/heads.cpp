#include "graphs/c/heads.h"

#include <algorithm>
#include <vector>

#include "graphs/c/words.h"

namespace magnet::c {
namespace {

constexpr int kMaxWrappings = 4;

size_t start_of_qualifier(const Tokens& tokens, size_t name, size_t begin) {
  while (name > begin && tokens[name - 1].is("::")) {
    const size_t scope = word_before(tokens, name - 1);
    if (name - 1 == begin || scope < begin || !is_name(tokens[scope])) return name - 1;
    name = scope;
  }
  return name;
}

bool is_special_member(const Tokens& tokens, const Head& head, std::string_view class_name) {
  const Token& name = tokens[head.name];
  if (name.is("operator")) {
    const Token& next = tokens[head.name + 1];
    return next.is("::") || (next.is_word() && keyword_of(next) != Keyword::other);
  }
  if (head.qualifier < head.name) class_name = tokens[word_before(tokens, head.name - 1)].text;
  return name.is("~") || name.text == class_name;
}

class HeadFinder {
 public:
  HeadFinder(const Tokens& tokens, std::string_view class_name)
      : tokens_(tokens), class_name_(class_name) {}

  std::optional<Head> find(size_t begin, size_t end, int wrappings) const {
    std::optional<Head> best;
    int best_score = 0;
    size_t at = begin;
    for (; at < end; at = tokens_.past(at)) {
      const Token& token = tokens_[at];
      if (token.is(":") || (best && token.is("->", "requires", "try", "="))) break;
      const Keyword keyword = keyword_of(token);
      if (keyword == Keyword::type || keyword == Keyword::tag || keyword == Keyword::specifier ||
          token.is(",")) {
        best.reset();  // what came before was a macro, or another item of a list
      }
      std::optional<Head> head = token.is("operator")     ? read_operator(at, end)
                                 : tokens_.opens(at, "(") ? read_brackets(begin, at, wrappings)
                                                          : std::nullopt;
      if (!head) continue;
      if (!head->is_wrapped) {
        head->qualifier = start_of_qualifier(tokens_, head->name, begin);
        at = std::max(at, head->parameters);
      } else if (tokens_.opens(tokens_.past(at), "(")) {
        at = tokens_.past(at);
      }
      head->specifiers = begin;
      if (const int score = score_of(*head); !best || score > best_score) {
        best = head;
        best_score = score;
      }
    }
    if (best) {
      best->tail = std::min(at, end);
      best->end = end;
    }
    return best;
  }

 private:
  static Head head_at(size_t name, size_t name_end, size_t parameters) {
    return {.name = name, .name_end = name_end, .parameters = parameters};
  }

  std::optional<Head> read_operator(size_t at, size_t end) const {
    const size_t open = past_operator(tokens_, at);
    if (open >= end || !tokens_.opens(open, "(")) return std::nullopt;
    return head_at(at, open, open);
  }

  std::optional<Head> read_brackets(size_t begin, size_t open, int wrappings) const {
    const size_t word = word_before(tokens_, open), after = tokens_.past(open);
    const Keyword keyword = keyword_of(tokens_[word]);
    if (keyword == Keyword::attribute || keyword == Keyword::computed) return std::nullopt;
    // In C, `new` and `and` are names like any other.
    const bool is_name_in_c =
        keyword == Keyword::other && !tokens_[word].is("throw", "requires") &&
        (word == begin || tokens_[word - 1].is_word() || tokens_[word - 1].is("*"));
    const bool has_name = open > begin && word >= begin && (is_name(tokens_[word]) || is_name_in_c);
    const bool is_followed = tokens_.opens(after, "(");
    if (tokens_[open + 1].is("*", "&") || (!has_name && !is_followed)) {
      std::optional<Head> inner;
      if (wrappings < kMaxWrappings && !tokens_[word].is("throw", "requires")) {
        inner = find(open + 1, after - 1, wrappings + 1);
      }
      if (inner) inner->is_wrapped = true;
      if (inner || is_followed || !has_name) return inner;
    }
    if (is_followed) {
      // `int PREFIXED(f)(int n)`, or `T (max)()`
      const bool is_made = has_name && tokens_[word].end == tokens_[open].begin &&
                           (word > begin || looks_like_macro(tokens_[word]));
      if (is_made) return head_at(word, after, after);
      const size_t name = word_before(tokens_, after - 1);
      if (!is_name(tokens_[name])) return std::nullopt;
      return head_at(name, after - 1, after);
    }
    if (word > begin && is_name(tokens_[word - 1]) && looks_like_macro(tokens_[word])) {
      // `int f PROTO((int n))`, or `T max PREVENT_SUBSTITUTION()`
      if (tokens_.opens(open + 1, "(") && tokens_.past(open + 1) == after - 1) {
        return head_at(word - 1, word, open + 1);
      }
      if (has_part(tokens_[word], {"substitution", "macro"}) && word > begin + 1) {
        return head_at(word - 1, word, open);
      }
    }
    return head_at(word > begin && tokens_[word - 1].is("~") ? word - 1 : word, open, open);
  }

  int score_of(const Head& head) const {
    const Token& name = tokens_[head.name];
    if (name.is("operator") || head.qualifier < head.name ||
        is_special_member(tokens_, head, class_name_)) {
      return 8;
    }
    const bool is_empty = tokens_[head.parameters + 1].is(")");
    const int by_list = declares_parameters(tokens_, head.parameters) ? 3 : is_empty ? 2 : 0;
    return by_list + (looks_like_macro(name) || looks_like_attribute(name) ? 0 : 4);
  }

  const Tokens& tokens_;
  std::string_view class_name_;
};

// The words of a declaration that are no keywords. At most one is its type, and one its name.
struct Specifiers {
  struct Unit {
    size_t begin, end;
    bool is_after_type;  // a built-in one, or a `*`
    bool is_tagged;      // by `struct` or the like
  };
  std::vector<Unit> units;
  bool has_built_in_type = false;
  size_t end = 0;  // the first token that is none of these

  Specifiers(const Tokens& tokens, size_t begin, size_t limit) {
    bool is_after_type = false, is_tagged = false;
    for (end = begin; end < limit;) {
      const Token& token = tokens[end];
      const Keyword keyword = keyword_of(token);
      if (is_name(token) || token.is("::")) {
        const size_t first = end;
        end = past_qualified_name(tokens, first, limit);
        const bool takes_arguments = looks_like_macro(token) || token.text.starts_with("__") ||
                                     tokens[tokens.past(end)].is_word();
        if (end == first + 1 && takes_arguments && tokens.opens(end, "(") &&
            tokens.past(end) <= limit && !tokens[end + 1].is("*", "&")) {
          end = tokens.past(end);
        }
        // `A::*` is a kind of pointer.
        if (!tokens[end - 1].is("::")) units.push_back({first, end, is_after_type, is_tagged});
        is_tagged = false;
      } else if (keyword == Keyword::attribute || keyword == Keyword::computed) {
        has_built_in_type |=
            keyword == Keyword::computed && !tokens[tokens.past_call(end)].is("::");
        end = tokens.past_call(end);
      } else if (begins_declaration(token) || token.is("*", "&", "&&", "...", "\"C\"", "\"C++\"")) {
        has_built_in_type |= keyword == Keyword::type;
        is_after_type |= keyword == Keyword::type || token.is("*", "&", "&&");
        is_tagged |= keyword == Keyword::tag;
        ++end;
      } else if (tokens.opens(end, "[") && tokens[end + 1].is("[")) {
        end = tokens.past(end);
      } else {
        return;
      }
    }
  }

  // Leaves the likeliest type among the units, if one is needed.
  void keep_type(Tokens& tokens, bool needs_type) const {
    const Unit* type = nullptr;
    int best = 0;
    for (const Unit& unit : units) {
      const int rank = rank_as_type(tokens, unit);
      if (needs_type && !has_built_in_type && !unit.is_after_type && rank >= best) {
        type = &unit;
        best = rank;
      }
    }
    for (const Unit& unit : units) {
      if (&unit != type) {
        tokens.hide(unit.begin, unit.end);
      } else if (tokens[unit.begin + 1].is("(") && unit.end > unit.begin + 1) {
        tokens.collapse(unit.begin, unit.end);
      }
    }
  }

  static int rank_as_type(const Tokens& tokens, const Unit& unit) {
    const Token& first = tokens[unit.begin];
    const bool is_call = tokens[unit.end - 1].is(")");
    if (unit.is_tagged || (unit.end > unit.begin + 1 && !is_call)) return 4;
    if (looks_like_attribute(first)) return 0;
    if (is_call) return 1;
    return looks_like_macro(first) || first.text.starts_with("__") ? 2 : 3;
  }
};

void hide_trailing_macros(Tokens& tokens, size_t begin, size_t end) {
  for (size_t at = begin; at < end;) {
    const bool is_macro = is_name(tokens[at]) && !tokens[at].is("override", "final");
    const size_t next = tokens[at].is_word() ? tokens.past_call(at) : tokens.past(at);
    if (is_macro) tokens.hide(at, std::min(next, end));
    if (tokens[at].is(",")) return;
    at = next;
  }
}

}  // namespace

size_t past_qualified_name(const Tokens& tokens, size_t at, size_t end) {
  do {
    while (at < end && tokens[at].is("::", "template", "~")) ++at;
    if (at >= end || !tokens[at].is_word()) return at;
    ++at;
    if (tokens.opens(at, "<")) at = tokens.past(at);
  } while (at < end && tokens[at].is("::"));
  return std::min(at, end);
}

size_t word_before(const Tokens& tokens, size_t at) {
  const Token& last = tokens[at - 1];
  return last.is(">") && last.partner != Token::kAlone ? last.partner - 1 : at - 1;
}

size_t past_operator(const Tokens& tokens, size_t at) {
  ++at;
  if (tokens[at].is("(") && tokens[at + 1].is(")")) at += 2;
  while (at < tokens.size() && !tokens[at].is("(", ")", ";", "{", "}", "operator")) {
    at = tokens[at].is("decltype") ? tokens.past_call(at) : tokens.past(at);
  }
  return at;
}

bool declares_parameters(const Tokens& tokens, size_t open) {
  bool declares = false;
  for_each_item(tokens, open, [&](size_t begin, size_t end) {
    const Specifiers item(tokens, begin, end);
    const Keyword first = keyword_of(tokens[begin]);
    declares |= item.has_built_in_type || item.units.size() > 1 || first == Keyword::qualifier ||
                first == Keyword::tag || tokens[end - 1].is("*", "&", "&&", "...");
  });
  return declares;
}

std::optional<Head> find_head(const Tokens& tokens, size_t begin, size_t end,
                              std::string_view class_name) {
  return HeadFinder(tokens, class_name).find(begin, end, 0);
}

void hide_macros(Tokens& tokens, const Head& head, std::string_view class_name) {
  const bool needs_type =
      !is_special_member(tokens, head, class_name) && !tokens[head.tail].is(":");
  Specifiers(tokens, head.specifiers, head.qualifier).keep_type(tokens, needs_type);
  if (declares_parameters(tokens, head.parameters)) {
    for_each_item(tokens, head.parameters,
                  [&](size_t begin, size_t end) { hide_macros_of_variable(tokens, begin, end); });
  }
  if (head.is_wrapped) return;
  size_t suffix = tokens.past(head.parameters);
  if (tokens[head.name_end].is_word()) {  // a macro between the name and the parameters
    tokens.hide(head.name_end, head.parameters);
    if (head.parameters > head.name_end + 1) tokens.hide(suffix, suffix + 1);
  } else if (!tokens[head.name].is("operator") && tokens[head.name + 1].is("(")) {
    if (head.name_end > head.name + 1) tokens.collapse(head.name, head.name_end);
  }
  hide_trailing_macros(tokens, suffix, head.tail);
}

void hide_macros_of_variable(Tokens& tokens, size_t begin, size_t end) {
  Specifiers specifiers(tokens, begin, end);
  std::vector<Specifiers::Unit>& units = specifiers.units;
  if (units.empty()) return;
  const bool ends_in_name = units.back().end == specifiers.end;
  if (specifiers.end < end && !tokens[specifiers.end].is(";", ",", "=", "[", ":", "{", "(")) return;
  // Neither `T (*p)()` nor `T*` has a name among its words.
  if (ends_in_name &&
      !(tokens[specifiers.end].is("(") && tokens[specifiers.end + 1].is("*", "&"))) {
    const auto has_type_before = [&](size_t index) {
      return units[index].is_after_type ||
             (index > 0 && Specifiers::rank_as_type(tokens, units[index - 1]) > 1);
    };
    const auto is_plain = [&](size_t index) {
      const Token& word = tokens[units[index].begin];
      return !looks_like_macro(word) && !looks_like_attribute(word);
    };
    size_t name = units.size() - 1;
    while (name > 0 && !is_plain(name)) --name;
    const bool is_last = !is_plain(name) || !has_type_before(name) ||
                         (name + 1 < units.size() && units[name].end != units[name + 1].begin);
    if (is_last) name = units.size() - 1;
    if (name == 0 && !units[0].is_after_type) return;
    tokens.hide(units[name].end, specifiers.end);
    units.resize(name);
  }
  specifiers.keep_type(tokens, true);
}

}  // namespace magnet::c
