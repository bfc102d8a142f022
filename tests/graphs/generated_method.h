#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"

namespace magnet {

// A random Java method with one CFG node a line. It knows what each line reads and writes, and it
// can run itself, so it is an oracle that shares nothing with the code under test.
class GeneratedMethod {
 public:
  static constexpr uint32_t kEntry = 1;  // the line of the header

  struct Line {
    std::string text;
    std::set<int> reads;
    std::optional<int> write;
  };

  // With `reuse_names`, variables in disjoint scopes share a name; otherwise each has its own.
  GeneratedMethod(uint64_t seed, bool reuse_names) : random_(seed), reuse_names_(reuse_names) {
    const int parameter = declare();
    add_line({"void f(int " + name(parameter) + ") {", {}, parameter});
    body_ = block(4, 6);
    add_line({"}", {}, {}});
  }

  uint32_t exit_line() const { return lines_.size(); }
  const Line& line(uint32_t number) const { return lines_.at(number - 1); }

  std::string source() const {
    std::string text;
    for (const Line& each : lines_) text += each.text + '\n';
    return text;
  }

  // The lines of one execution, with every branch taken at random.
  std::vector<uint32_t> run() {
    trace_ = {kEntry};
    body_();
    trace_.push_back(exit_line());
    return trace_;
  }

 private:
  // How a statement completes (JLS 14.1). `target` is the line of the statement jumped out of.
  struct Completion {
    enum Kind : uint8_t { normal, breaks, continues, returns, throws } kind = normal;
    uint32_t target = 0;
  };
  using Code = std::function<Completion()>;

  struct Enclosing {
    uint32_t line;
    bool is_loop;
  };

  uint32_t add_line(Line added) {
    lines_.push_back(std::move(added));
    return lines_.size();
  }

  int declare() {
    names_.push_back(reuse_names_ ? fmt::format("v{}", visible_.size())
                                  : fmt::format("own{}", names_.size()));
    return visible_.emplace_back(static_cast<int>(names_.size()) - 1);
  }

  const std::string& name(int variable) const { return names_[variable]; }
  int any_variable() { return visible_[random_.below(visible_.size())]; }
  bool coin() { return random_.below(2) == 0; }

  // Adds a line that reads one variable, between two texts.
  uint32_t reading(const std::string& before, const std::string& after) {
    const int read = any_variable();
    return add_line({before + name(read) + after, {read}, {}});
  }

  Code visit(uint32_t number, Completion completion) {
    return [=, this] {
      trace_.push_back(number);
      return completion;
    };
  }

  Code block(int depth, uint64_t most = 3) {
    const size_t outer = visible_.size();
    std::vector<Code> statements;
    for (uint64_t left = 1 + random_.below(most); left > 0; --left) {
      statements.push_back(depth > 0 && coin() ? compound(depth - 1) : simple());
    }
    if (random_.below(4) == 0) statements.push_back(jump());
    visible_.resize(outer);
    return [statements] {
      for (const Code& statement : statements) {
        if (const Completion done = statement(); done.kind != Completion::normal) return done;
      }
      return Completion{};
    };
  }

  Code simple() {
    const int a = any_variable();
    const int b = any_variable();
    const std::vector<Line> choices = {{name(a) + " = " + name(b) + " + 1;", {b}, a},
                                       {name(a) + " *= " + name(b) + ";", {a, b}, a},
                                       {name(a) + "++;", {a}, a},
                                       {"use(" + name(a) + ", " + name(b) + ");", {a, b}, {}}};
    const uint64_t choice = random_.below(choices.size() + 1);
    if (choice < choices.size()) return visit(add_line(choices[choice]), {});
    const int declared = declare();
    return visit(add_line({"int " + name(declared) + " = " + name(b) + ";", {b}, declared}), {});
  }

  Code jump() {
    if (enclosing_.empty() || random_.below(3) == 0) {
      if (coin()) return visit(add_line({"return;", {}, {}}), {Completion::returns});
      return visit(reading("throw error(", ");"), {Completion::throws});
    }
    const Enclosing target = enclosing_[random_.below(enclosing_.size())];
    const bool continues = target.is_loop && coin();
    const bool unlabelled = target.line == enclosing_.back().line && coin();
    const std::string text = fmt::format("{} {};", continues ? "continue" : "break",
                                         unlabelled ? "" : fmt::format("l{}", target.line));
    return visit(add_line({text, {}, {}}),
                 {continues ? Completion::continues : Completion::breaks, target.line});
  }

  Code compound(int depth) {
    switch (random_.below(4)) {
      case 0:
        return branch(depth);
      case 1:
        return loop(depth);
      case 2:
        return choice(depth);
      default:
        return attempt(depth);
    }
  }

  Code branch(int depth) {
    const uint32_t test = reading("if (", " > 0) {");
    const Code taken = block(depth);
    const Code otherwise = optional_block("} else {", depth);
    add_line({"}", {}, {}});
    return [=, this] {
      trace_.push_back(test);
      return coin() ? taken() : otherwise();
    };
  }

  Code optional_block(const std::string& opening, int depth) {
    if (coin()) return [] { return Completion{}; };
    add_line({opening, {}, {}});
    return block(depth);
  }

  // Labels the statement that starts on the next line, and returns that label's line.
  uint32_t open_target(bool is_loop) {
    const uint32_t label = add_line({fmt::format("l{}:", lines_.size() + 1), {}, {}});
    enclosing_.push_back({label, is_loop});
    return label;
  }

  Code loop(int depth) {
    const uint32_t label = open_target(true);
    const uint64_t form = random_.below(3);
    const bool tests_first = form != 0;
    uint32_t test =
        form == 0 ? add_line({"do {", {}, {}})
                  : reading(form == 1 ? "while (" : "for (; ", form == 1 ? " > 0) {" : " > 0;");
    const uint32_t update = form == 2 ? reading("use(", ")) {") : 0;
    const Code body = block(depth);
    if (tests_first) {
      add_line({"}", {}, {}});
    } else {
      test = reading("} while (", " > 0);");
    }
    enclosing_.pop_back();
    return [=, this] {
      for (bool tests = tests_first;; tests = true) {
        if (tests) trace_.push_back(test);
        if (tests && coin()) return Completion{};
        const Completion done = body();
        if (done.kind == Completion::breaks && done.target == label) return Completion{};
        if (done.kind != Completion::normal && done.target != label) return done;
        if (update != 0) trace_.push_back(update);
      }
    };
  }

  Code choice(int depth) {
    const uint32_t label = open_target(false);
    const uint32_t selector = reading("switch (", ") {");
    const bool rules = coin();
    const uint64_t count = 1 + random_.below(3);
    const uint64_t default_at = random_.below(2 * count);
    std::vector<Code> cases;
    for (uint64_t index = 0; index < count; ++index) {
      const std::string head = index == default_at ? "default" : fmt::format("case {}", index);
      add_line({head + (rules ? " -> {" : ": {"), {}, {}});
      cases.push_back(block(depth));
      add_line({"}", {}, {}});
    }
    add_line({"}", {}, {}});
    enclosing_.pop_back();
    return [=, this] {
      trace_.push_back(selector);
      Completion done;
      for (uint64_t index = random_.below(default_at < count ? count : count + 1);
           index < count && done.kind == Completion::normal; index = rules ? count : index + 1) {
        done = cases[index]();
      }
      return done.target == label ? Completion{} : done;
    };
  }

  Code attempt(int depth) {
    const uint32_t start = add_line({"try {", {}, {}});
    const Code body = block(depth);
    const uint32_t clause = coin() ? add_line({"} catch (E e) {", {}, {}}) : 0;
    const Code handler = clause != 0 ? block(depth) : Code();
    if (clause == 0) add_line({"} finally {", {}, {}});
    const Code cleanup = clause == 0 ? block(depth) : optional_block("} finally {", depth);
    add_line({"}", {}, {}});
    return [=, this] {
      trace_.push_back(start);
      Completion done = body();
      if (done.kind == Completion::throws && clause != 0 && coin()) {
        trace_.push_back(clause);
        done = handler();
      }
      const Completion cleaned = cleanup();
      return cleaned.kind == Completion::normal ? done : cleaned;
    };
  }

  Random random_;
  bool reuse_names_;
  std::vector<Line> lines_;
  std::vector<std::string> names_;
  std::vector<int> visible_;
  std::vector<Enclosing> enclosing_;
  Code body_;
  std::vector<uint32_t> trace_;
};

}  // namespace magnet
