#include "graphs/c/conditionals.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

namespace magnet::c {
namespace {

constexpr size_t kNoToken = SIZE_MAX;

// The value of a condition that no macro can change.
std::optional<bool> constant_of(const Tokens& directive) {
  if (!directive[0].is("if", "elif")) return std::nullopt;
  const size_t value = directive[1].is("(") && directive[3].is(")") ? 2 : 1;
  const size_t rest = 2 * value;
  const bool is_false = directive[value].is("0", "false");
  if (!is_false && !directive[value].is("1", "true")) return std::nullopt;
  if (rest == directive.size()) return !is_false;
  for (size_t at = rest; at < directive.size(); ++at) {
    if (directive[at].is("||", "?")) return std::nullopt;
  }
  return is_false && directive[rest].is("&&") ? std::optional(false) : std::nullopt;
}

// `#ifndef A` and `#if !defined(A)` both ask that "A" be false.
std::pair<std::string, bool> question_of(const Tokens& directive) {
  const bool negates = directive[1].is("!");
  std::string subject;
  for (size_t at = negates ? 2 : 1; at < directive.size(); ++at) {
    if (!directive[at].is("defined", "(", ")")) subject += directive[at].text;
  }
  return {subject, negates == directive[0].is("ifndef")};
}

class ConditionalResolver {
 public:
  explicit ConditionalResolver(const Tokens& tokens)
      : tokens_(tokens), dropped_(tokens.size()), next_code_(tokens.size() + 1, kNoToken) {
    for (size_t at = tokens.size(); at-- > 0;) {
      next_code_[at] = tokens[at].is_directive() ? next_code_[at + 1] : at;
    }
  }

  Readings resolve() {
    groups_.push_back({.branches = {{}}});  // the file itself
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at].is_directive()) {
        read_directive(at);
      } else {
        const int change = tokens_[at].is("{", "(") ? 1 : tokens_[at].is("}", ")") ? -1 : 0;
        code().append({change, std::min(change, 0), at, at});
      }
    }
    while (groups_.size() > 1) close_group(tokens_.size());
    deal_tokens();
    return std::move(readings_);
  }

 private:
  // What some tokens do to the depth of brackets.
  struct Code {
    int depth = 0, lowest = 0;
    size_t first = kNoToken, last = kNoToken;

    void append(const Code& next) {
      if (next.first == kNoToken) return;
      lowest = std::min(lowest, depth + next.lowest);
      depth += next.depth;
      first = std::min(first, next.first);
      last = next.last;
    }
  };

  struct Branch {
    size_t directive = 0, end = 0;
    Code code = {};
    bool is_dead = false;
    bool is_certain = false;  // it is compiled if none before it is
  };

  struct Group {
    std::vector<Branch> branches;
    size_t before = kNoToken;  // the last token of code
    bool is_in_dead_code = false;
    int depth = 0;  // of the brackets around it
  };

  struct Cut {
    size_t begin, end;
    std::optional<uint32_t> fork;  // none for dead code
  };

  Code& code() { return groups_.back().branches.back().code; }
  size_t last_code() { return code().last != kNoToken ? code().last : groups_.back().before; }
  bool is_dead() const {
    return groups_.back().is_in_dead_code || groups_.back().branches.back().is_dead;
  }

  bool is_boundary(size_t before, size_t after) const {
    return (before == kNoToken || tokens_[before].is(";", "{", "}", ":")) &&
           !tokens_[after].is("else", "catch", ",", ")", ".", "->", ":");
  }

  bool is_whole(const Code& part) const {
    return part.first == kNoToken ||
           (part.depth == 0 && part.lowest == 0 && is_boundary(part.last, part.first));
  }

  void read_directive(size_t at) {
    const Tokens words = lex_directive(tokens_[at]);
    const Token& name = words[0];
    const bool opens = name.is("if", "ifdef", "ifndef");
    readings_.has_directives |= opens || name.is("include", "define", "pragma");
    if (opens) groups_.push_back({{}, last_code(), is_dead(), groups_.back().depth + code().depth});
    if (opens || name.is("elif", "elifdef", "elifndef", "else", "endif")) {
      // A function that was cut out of its file may begin within a first branch.
      if (groups_.size() == 1 && name.is("endif")) {
        dropped_[at] = true;
      } else if (groups_.size() == 1) {
        groups_.push_back({{{.directive = at, .is_dead = true, .is_certain = true}}, last_code()});
      } else if (name.is("endif")) {
        close_group(at);
      } else {
        open_branch(at, name.is("else") ? true : constant_of(words));
      }
      return;
    }
    dropped_[at] = words.size() == 0 || !is_boundary(last_code(), next_code_[at]);
    if (name.is("define") && !is_dead()) note_macro(words);
  }

  void note_macro(const Tokens& words) {
    size_t body = 2;
    if (words[body].is("(") && words[body].begin == words[1].end) {
      while (body < words.size() && !words[body].is(")")) ++body;
      ++body;
    }
    // A brace counts only as all of the macro.
    const bool is_part = words[body].is("{", "}") && words.size() > 3;
    readings_.macros.emplace(words[1].text, is_part ? ";" : words[body].text);
  }

  void open_branch(size_t at, std::optional<bool> value) {
    std::vector<Branch>& branches = groups_.back().branches;
    const bool is_settled = !branches.empty() && branches.back().is_certain;
    if (!branches.empty()) branches.back().end = at;
    branches.push_back({.directive = at,
                        .is_dead = is_settled || value == false,
                        .is_certain = is_settled || value == true});
  }

  void close_group(size_t end) {
    Group group = std::move(groups_.back());
    groups_.pop_back();
    group.branches.back().end = end;
    const uint32_t fork = tokens_[group.branches.front().directive].begin;
    std::vector<Branch> live;
    for (const Branch& branch : group.branches) {
      if (branch.is_dead) cuts_.push_back({branch.directive, branch.end, std::nullopt});
      if (!branch.is_dead) live.push_back(branch);
    }
    // Outside all brackets, the branches before a brace are K&R heads.
    const bool leads_to_body =
        group.depth == 0 && end < tokens_.size() && tokens_[next_code_[end]].is("{");
    if (end < tokens_.size() && !leads_to_body && !live.empty() && !live.front().is_certain &&
        is_boundary(group.before, next_code_[end]) &&
        std::ranges::all_of(live, [&](const Branch& branch) { return is_whole(branch.code); })) {
      openers_.push_back(live.front().directive);
      for (const Branch& branch : live) code().append(branch.code);
      return;
    }
    if (end < tokens_.size()) dropped_[end] = true;
    const size_t chosen = choose(live);
    for (size_t index = 0; index < live.size(); ++index) {
      dropped_[live[index].directive] = true;
      if (index == chosen) {
        code().append(live[index].code);
      } else {
        cuts_.push_back({live[index].directive, live[index].end, fork});
      }
    }
  }

  // The first branch, unless its brackets go with an answer that was not given before.
  size_t choose(const std::vector<Branch>& live) {
    const auto is_even = [](const Branch& branch) { return branch.code.depth == 0; };
    if (std::ranges::all_of(live, is_even) || live.front().is_certain) return 0;
    const auto [subject, wanted] = question_of(lex_directive(tokens_[live.front().directive]));
    return answers_.try_emplace(subject, wanted).first->second == wanted ? 0 : 1;
  }

  void deal_tokens() {
    struct Open {
      size_t end;
      std::optional<size_t> reading;
    };
    std::ranges::sort(cuts_, {}, &Cut::begin);
    std::ranges::sort(openers_);
    readings_.all.emplace_back();
    std::vector<Open> open = {{tokens_.size(), 0}};
    auto cut = cuts_.begin();
    for (size_t at = 0; at < tokens_.size(); ++at) {
      while (open.back().end <= at) open.pop_back();
      if (cut != cuts_.end() && cut->begin == at) {
        const bool is_read = cut->fork && open.back().reading;
        open.push_back({cut->end, is_read ? std::optional(readings_.all.size()) : std::nullopt});
        if (is_read) readings_.all.push_back({{}, cut->fork.value_or(0)});
        ++cut;
      }
      const std::optional<size_t> reading = open.back().reading;
      if (dropped_[at] || !reading) continue;
      Token token = tokens_[at];
      // After a dead branch, an `#elif` opens the group.
      if (token.is_directive() && std::ranges::binary_search(openers_, at)) token.instead = "if";
      readings_.all[*reading].tokens.push_back(token);
    }
  }

  const Tokens& tokens_;
  std::vector<bool> dropped_;
  std::vector<size_t> next_code_;
  std::vector<Group> groups_;
  std::vector<Cut> cuts_;
  std::vector<size_t> openers_;
  std::unordered_map<std::string, bool> answers_;
  Readings readings_;
};

}  // namespace

Readings resolve_conditionals(const Tokens& tokens) {
  return ConditionalResolver(tokens).resolve();
}

}  // namespace magnet::c
