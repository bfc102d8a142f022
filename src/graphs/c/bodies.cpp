#include "graphs/c/bodies.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graphs/c/heads.h"
#include "graphs/c/words.h"

namespace magnet::c {
namespace {

template <class Matches>
bool any_inside(const Tokens& tokens, size_t open, Matches matches) {
  const size_t close = tokens.past(open) - 1;
  for (size_t at = open + 1; at < close; at = tokens.past_in_code(at)) {
    if (matches(tokens[at])) return true;
  }
  return false;
}

class StatementMender {
 public:
  StatementMender(Tokens& tokens, size_t end, const Macros& macros, const ReadDefinition& read)
      : tokens_(tokens), end_(end), macros_(macros), read_definition_(read) {}

  void mend(size_t at, bool is_block) {
    open_ = {{end_, is_block, false}};
    for (at_start_ = is_block; at < end_;) {
      const size_t next = at_start_ ? start_statement(at) : at;
      at = next > at ? next : step(at);
    }
  }

 private:
  struct Bracket {
    size_t close;
    bool is_block;
    bool leads_to_statement;
  };

  // What a macro with a statement after it stands for.
  enum class Control : uint8_t { unknown, loop, branch, none };

  size_t step(size_t at) {
    const Token& token = tokens_[at];
    const bool was_at_start = std::exchange(at_start_, false);
    if (at == open_.back().close) {
      at_start_ = open_.back().leads_to_statement;
      open_.pop_back();
    } else if (tokens_.opens(at, "{")) {
      at_start_ = was_at_start || holds(tokens_, at, ";") || holds_statements(tokens_, at);
      enter(at, at_start_, was_at_start);
    } else if (tokens_.opens(at, "(") && tokens_[at - 1].is(",", "(") && holds(tokens_, at, ";")) {
      // Statements as a macro's argument
      tokens_.edit(at).after = "{";
      tokens_.edit(token.partner).before = "}";
      at_start_ = true;
      enter(at, true, false);
    } else if (tokens_.opens(at, "(") || tokens_.opens(at, "[")) {
      enter(at, false, at == condition_);
    } else if (token.is(";")) {
      at_start_ = open_.back().is_block;
    } else if (token.is("<<<") && !tokens_[at - 1].is("operator")) {
      mend_launch(at);
    } else if (token.is_word() && tokens_[at - 1].is("]", ")") && looks_like_attribute(token) &&
               tokens_[at + 1].is("(", "{", "=", ";", "->", "mutable") && !was_at_start &&
               (tokens_[at - 1].is("]") || tokens_[at + 1].is("{"))) {
      tokens_.hide(at, at + 1);  // `[=] __device__ (int i) {`
    }
    return at + 1;
  }

  void enter(size_t open, bool is_block, bool leads_to_statement) {
    open_.push_back({tokens_[open].partner, is_block, leads_to_statement});
  }

  // Returns past what it has read, with `at_start_` set for the token there, or else `at`.
  size_t start_statement(size_t at) {
    const Token& token = tokens_[at];
    if (token.is_directive() || token.is("else", "do")) return at + 1;
    if (!token.is_word()) return at;
    if (token.is("if", "while", "for", "switch", "catch") || token.instead != nullptr) {
      return start_condition(at);
    }
    if (token.is("case", "default") || (is_name(token) && tokens_[at + 1].is(":"))) {
      return start_label(at);
    }
    if (tokens_.opens(at + 1, "{") && has_part(token, {"try"}) && mend_handlers(at)) return at + 1;
    if (token.is("try")) return at + 1;
    if (is_name(token)) {
      if (const size_t next = start_macro(at); next > at) return next;
    }
    if (const size_t next = start_definition(at); next > at) return next;
    if (tokens_[at + 1].is_word() || looks_like_attribute(token)) {
      hide_macros_of_variable(tokens_, at, open_.back().close);
    }
    return at;
  }

  size_t start_condition(size_t at) {
    size_t open = at + 1;
    if (tokens_[at].is("if") && tokens_[open].is("!")) ++open;
    if (tokens_[at].is("if") && tokens_[open].is("consteval")) {
      tokens_.edit(at + 1).before = "(";
      tokens_.edit(open).instead = "_";
      tokens_.edit(open).after = ")";
      return open + 1;
    }
    if (tokens_[open].is_word() && tokens_.opens(open + 1, "(")) {
      if (!tokens_[open].is("constexpr")) tokens_.hide(open, open + 1);
      ++open;
    }
    if (!tokens_.opens(open, "(")) return at + 1;
    if (tokens_[at].is("for")) mend_for_condition(open);
    return lead_to_statement(open);
  }

  size_t lead_to_statement(size_t open) {
    condition_ = open;
    at_start_ = false;
    return open;
  }

  // The grammar has no `for (...; T x = y; ...)`, but it has statements in expressions.
  void mend_for_condition(size_t open) {
    const size_t close = tokens_[open].partner;
    const auto next_semicolon = [&](size_t at) {
      while (at < close && !tokens_[at].is(";")) at = tokens_.past_in_code(at);
      return at;
    };
    const size_t begin = next_semicolon(open + 1) + 1, end = next_semicolon(begin);
    if (end >= close) return;
    size_t at = begin, words = 0;
    while (at < end && (tokens_[at].is_word() || tokens_[at].is("*", "&", "&&", "::"))) {
      const bool is_type = is_name(tokens_[at]) || begins_declaration(tokens_[at]);
      words += is_type ? 1 : 0;
      at = is_type || tokens_[at].is("::") ? past_qualified_name(tokens_, at, end) : at + 1;
    }
    if (words < 2 || !is_name(tokens_[at - 1]) || !tokens_[at].is("=", "{")) return;
    tokens_.edit(begin).before = "({";
    tokens_.edit(end).before = ";})";
  }

  size_t start_label(size_t at) {
    size_t colon = at + 1, range = 0;
    for (; colon < end_ && !tokens_[colon].is(":", ";", "{", "}");
         colon = tokens_.past_in_code(colon)) {
      if (tokens_[colon].is("...")) range = colon;
    }
    if (!tokens_[colon].is(":")) return at;
    if (range != 0) tokens_.edit(range).instead = "-";  // `case 1 ... 5:`
    const Token& next = tokens_[colon + 1];
    if (is_name(tokens_[at]) && (next.is("}") || next.is_directive()))
      tokens_.edit(colon).after = ";";
    return colon + 1;
  }

  // `__try {} __catch (...) {}`, by any such names.
  bool mend_handlers(size_t attempt) {
    bool found = false;
    for (size_t at = tokens_.past(attempt + 1); at < end_;) {
      const size_t block = tokens_.past_call(at);
      if (!tokens_[at].is_word() || !tokens_.opens(block, "{") ||
          !has_part(tokens_[at], {"catch", "except"})) {
        break;
      }
      found = true;
      if (block == at + 1) {
        tokens_.edit(at).instead = "catch";
        tokens_.edit(at).after = "(...)";
      } else if (!tokens_[at].is("catch")) {
        tokens_.edit(at).instead = "catch";
        if (!declares_parameters(tokens_, at + 1)) tokens_.collapse(at + 2, block - 1);
      }
      at = tokens_.past(block);
    }
    if (found) tokens_.edit(attempt).instead = "try";
    return found;
  }

  Control control_of(const Token& word) const {
    if (const auto defined = macros_.find(word.text); defined != macros_.end()) {
      const Token first{.text = defined->second};
      if (first.is("for", "while")) return Control::loop;
      if (first.is("if", "switch")) return Control::branch;
      if (first.is("do", ";")) return Control::none;
    }
    if (has_part(word, {"for", "foreach", "each", "forall", "forever", "loop", "while", "rep",
                        "repeat", "iterate"}) &&
        !has_part(word, {"end", "pragma", "unroll"})) {
      return Control::loop;
    }
    const bool branches = has_part(
        word, {"if", "when", "given", "then", "unless", "section", "subcase", "case", "try",
               "catch", "except", "with", "lock", "synchronized", "scope", "scoped", "once"});
    return branches ? Control::branch : Control::unknown;
  }

  size_t start_macro(size_t at) {
    const Token& word = tokens_[at];
    const size_t after = tokens_.past_call(at);
    const Token& next = tokens_[after];
    const bool has_arguments = after > at + 1;
    if (word.is("_Pragma", "__pragma") || (word.is("emit", "Q_EMIT") && next.is_word()) ||
        (next.is("for", "while", "do") && has_part(word, {"pragma", "unroll"}))) {
      tokens_.hide(at, after);
      return after;
    }
    if (next.is("and", "or", "xor", "bitand", "bitor", "not_eq")) return at;
    if (!next.is_word() && !next.is("{", "}", "*", "+", "-", "(", "::") && after < end_) return at;
    const Control control = control_of(word);
    if (tokens_.opens(after, "{")) return start_block_macro(at, after, control);
    if (!has_arguments) {
      const bool stands_alone =
          looks_like_macro(word) && !looks_like_attribute(word) &&
          (next.is("}") || keyword_of(next) == Keyword::statement ||
           (next.starts_line && next.is_word() && !tokens_[after + 1].is(";", ",")));
      return stands_alone ? end_statement(after) : at;
    }
    if (next.is("}", "else", "case", "default") || after >= end_) return end_statement(after);
    if (!next.is_word()) {
      if (control == Control::loop && (next.is("*", "(") || tokens_[after + 1].is(next.text))) {
        return make_control(at, after, control);
      }
      const bool is_type = looks_like_macro(word) && next.is("*") && is_name(tokens_[after + 1]) &&
                           !next.starts_line && tokens_[after + 2].is(";", "=", ",");
      if (is_type) tokens_.collapse(at, after);  // `STACK_OF(T) *p;`
      return at;
    }
    if (control == Control::loop) return make_control(at, after, control);
    if (next.starts_line) {
      const bool governs =
          next.indent > word.indent && word.starts_line && control != Control::none;
      return governs ? make_control(at, after, control) : end_statement(after);
    }
    const bool declares =
        begins_declaration(next) ||
        (is_name(next) && (tokens_[after + 1].is(";", ",") ||
                           (tokens_[after + 1].is("=", "[") && !holds(tokens_, at + 1, ","))));
    if (declares && control == Control::unknown) {
      hide_macros_of_variable(tokens_, at, open_.back().close);
      at_start_ = false;
      return after;
    }
    return control == Control::none ? end_statement(after) : make_control(at, after, control);
  }

  size_t start_block_macro(size_t at, size_t block, Control control) {
    const bool has_arguments = block > at + 1;
    if (!has_arguments && !holds(tokens_, block, ";") && !holds_statements(tokens_, block)) {
      return at;  // `T{1, 2}`
    }
    if (control == Control::none) return end_statement(block);
    if (tokens_[tokens_.past(block)].is("else")) control = Control::branch;
    if (has_arguments || control == Control::loop) return make_control(at, block, control);
    end_statement(block);
    return block;
  }

  size_t end_statement(size_t after) {
    tokens_.edit(after - 1).after = ";";
    return after;
  }

  // The macro becomes the condition of a `while` or an `if`.
  size_t make_control(size_t at, size_t after, Control control) {
    if (control != Control::branch && after > at + 1 && make_range_loop(at, after)) {
      return lead_to_statement(at + 1);
    }
    tokens_.edit(at).before = control == Control::branch ? "if(" : "while(";
    tokens_.edit(after - 1).after = ")";
    return after > at + 1 ? lead_to_statement(at + 1) : after;
  }

  // `foreach (T x, xs)`
  bool make_range_loop(size_t at, size_t after) {
    std::vector<size_t> ends;
    for_each_item(tokens_, at + 1, [&](size_t, size_t end) { ends.push_back(end); });
    const bool is_spelled_out =
        holds(tokens_, at + 1, ";") || (ends.size() == 1 && holds(tokens_, at + 1, ":"));
    if (!is_spelled_out) {
      if (ends.size() != 2 || ends[0] < at + 4 || !is_name(tokens_[ends[0] - 1]) ||
          !tokens_[at + 2].is_word() || ends[1] != after - 1) {
        return false;
      }
      const Token& type_end = tokens_[ends[0] - 2];
      if (!type_end.is_word() && !type_end.is("*", "&", "&&", ">")) return false;
      tokens_.edit(ends[0]).instead = ":";
    }
    tokens_.edit(at).instead = "for";
    return true;
  }

  // A local class, or a function within a function.
  size_t start_definition(size_t at) {
    if (!begins_declaration(tokens_[at])) return at;
    bool has_tag = false;
    size_t stop = at;
    for (; stop < open_.back().close && !tokens_[stop].is(";", "{", "=");
         stop = tokens_.past(stop)) {
      if (keyword_of(tokens_[stop]) == Keyword::statement) return at;
      has_tag |= tokens_[stop].is("class", "struct", "union");
    }
    if (stop >= open_.back().close || !tokens_.opens(stop, "{")) return at;
    if (!has_tag &&
        !(tokens_[stop - 1].is(")") && is_name(tokens_[tokens_[stop - 1].partner - 1]))) {
      return at;
    }
    at_start_ = !has_tag;
    return read_definition_(at, tokens_.past(stop));
  }

  // CUDA's `kernel<<<grid, block>>>(x)` is shown as `kernel[grid, block](x)`.
  void mend_launch(size_t open) {
    const size_t limit = open_.back().close;
    for (size_t at = open + 1; at < limit && !tokens_[at].is(";", "<<<");
         at = tokens_.past_in_code(at)) {
      if (tokens_[at].is(">") && tokens_[at + 1].is(">") && tokens_[at + 2].is(">") &&
          tokens_[at + 3].is("(")) {
        tokens_.edit(open).instead = "[";
        return tokens_.collapse(at, at + 3, "]");
      }
    }
  }

  Tokens& tokens_;
  size_t end_;
  const Macros& macros_;
  const ReadDefinition& read_definition_;
  std::vector<Bracket> open_;
  bool at_start_ = false;        // of a statement
  size_t condition_ = SIZE_MAX;  // the bracket that a statement will follow
};

}  // namespace

bool holds(const Tokens& tokens, size_t open, std::string_view text) {
  return any_inside(tokens, open, [&](const Token& token) { return token.is(text); });
}

bool holds_statements(const Tokens& tokens, size_t open) {
  return any_inside(tokens, open, [](const Token& token) {
    return keyword_of(token) == Keyword::statement && !token.is("default");
  });
}

void mend_statements(Tokens& tokens, size_t begin, size_t end, bool is_block, const Macros& macros,
                     const ReadDefinition& read_definition) {
  StatementMender(tokens, end, macros, read_definition).mend(begin, is_block);
}

}  // namespace magnet::c
