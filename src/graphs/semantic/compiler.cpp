#include "graphs/semantic/compiler.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "graphs/semantic/llvm_reader.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

// Contest data sets strip the #include lines.
constexpr std::string_view kUsualHeaders = R"(
#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
// math.h declares Bessel functions under names that programs use for their own variables.
#define y0 bessel_y0
#define y1 bessel_y1
#define yn bessel_yn
#define j0 bessel_j0
#define j1 bessel_j1
#define jn bessel_jn
#include <math.h>
#undef y0
#undef y1
#undef yn
#undef j0
#undef j1
#undef jn
#ifdef __cplusplus
#include <algorithm>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <map>
#include <queue>
#include <set>
#include <sstream>
#include <stack>
#include <string>
#include <vector>
using namespace std;
#endif
)";

constexpr int kGuessingRounds = 3;
constexpr double kPreludeSeconds = 600;
constexpr size_t kMaxMemory = size_t{8} << 30;
constexpr size_t kMaxBitcodeBytes = size_t{64} << 20;
constexpr size_t kMaxTextBytes = size_t{256} << 20;
constexpr size_t kMaxPreludeBytes = size_t{1} << 30;

std::string first_error(const FilterResult& result) {
  const size_t error = result.errors.find("error: ");
  if (error == std::string::npos) return fmt::format("clang ended with status {}", result.status);
  const size_t start = result.errors.rfind('\n', error) + 1;
  std::string line = result.errors.substr(start, result.errors.find('\n', error) - start);
  constexpr std::string_view kInput = "<stdin>:";
  return line.starts_with(kInput) ? "line " + line.substr(kInput.size()) : line;
}

// Returns whether any was new.
bool add_undeclared(std::string_view errors, std::vector<std::string>& names) {
  constexpr std::string_view kMessage = "error: use of undeclared identifier '";
  const size_t known = names.size();
  for (size_t at = 0; (at = errors.find(kMessage, at)) != std::string_view::npos;) {
    at += kMessage.size();
    std::string name(errors.substr(at, errors.find('\'', at) - at));
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names.size() > known;
}

}  // namespace

bool is_bitcode(std::string_view bytes) {
  return bytes.starts_with("BC\xc0\xde") || bytes.starts_with("\xde\xc0\x17\x0b");  // or wrapped
}

Compiler::Compiler(CompilerOptions options) : options_(std::move(options)) {
  if (options_.clang.empty()) options_.clang = fs::exists(MAGNET_CLANG) ? MAGNET_CLANG : "clang";
}

std::string Compiler::disassemble(std::string_view bitcode) const {
  FilterResult result =
      run_filter({options_.clang, "-x", "ir", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                  "-fno-discard-value-names", "-fno-crash-diagnostics", "-w", "-o", "-", "-"},
                 bitcode, {options_.seconds, kMaxMemory, kMaxTextBytes});
  if (!result.passed_limit.empty()) throw Uncompilable("clang took " + result.passed_limit);
  if (result.status == 0) return std::move(result.output);
  throw Uncompilable("the bitcode is damaged, or newer than clang: " + first_error(result));
}

std::vector<std::string> Compiler::command(const std::string& dialect, bool for_header) const {
  const std::string language = dialect.find("++") == std::string::npos ? "c" : "c++";
  std::vector<std::string> words = {
      options_.clang, "-std=" + dialect, "-x", language + (for_header ? "-header" : ""), "-c",
      "-O0", "-gline-tables-only", "-fno-discard-value-names", "-fno-stack-protector",
      "-ffp-contract=off", "-w", "-ferror-limit=50", "-fno-caret-diagnostics",
      "-fno-spell-checking", "-fno-crash-diagnostics",
      // Old code has `void main`, and returns from any function with or without a value.
      "-ffreestanding", "-U__STDC_HOSTED__", "-D__STDC_HOSTED__=1", "-fno-strict-return",
      "-Wno-everything"};
  words.insert(words.end(), options_.flags.begin(), options_.flags.end());
  return words;
}

std::string Compiler::precompiled_prelude(const std::string& dialect) const {
  const std::scoped_lock lock(mutex_);
  if (const auto made = preludes_.find(dialect); made != preludes_.end())
    return made->second.path();
  if (!prelude_) prelude_.emplace(options_.prelude.value_or(std::string(kUsualHeaders)));
  std::vector<std::string> words = command(dialect, true);
  words.insert(words.end(), {"-fpch-instantiate-templates", prelude_->path(), "-o", "-"});
  const FilterResult result =
      run_filter(words, "", {kPreludeSeconds, kMaxMemory, kMaxPreludeBytes});
  if (result.status != 0) {
    throw InputError("{} cannot compile the prelude as {}: {}", options_.clang, dialect,
                     first_error(result));
  }
  return preludes_.try_emplace(dialect, result.output).first->second.path();
}

const std::vector<std::string>& Compiler::dialects_for(Language language) const {
  // File endings often lie about the language, so each list has both. C89 comes late, because
  // it keeps a loop's variable alive after the loop, which changes what newer code means.
  static const std::vector<std::string> for_c = {"gnu17", "gnu89", "gnu++98"};
  static const std::vector<std::string> for_cpp = {"gnu++98", "gnu17", "gnu89", "gnu++20"};
  return !options_.dialects.empty() ? options_.dialects : language == Language::c ? for_c : for_cpp;
}

void Compiler::check(Language language) const {
  precompiled_prelude(dialects_for(language).front());
  for (const std::string& dialect : options_.dialects) precompiled_prelude(dialect);
}

FilterResult Compiler::attempt(std::string_view source, const std::string& dialect,
                               bool with_prelude, const fs::path& folder,
                               const std::vector<std::string>& guessed) const {
  std::vector<std::string> words = command(dialect, false);
  // Most such names are the sizes of arrays. They differ, in case they label a switch.
  int value = 100;
  for (const std::string& name : guessed) {
    const bool is_zero = name == "false" || name == "FALSE" || name == "nullptr";
    const bool is_one = name == "true" || name == "TRUE";
    words.push_back(fmt::format("-D{}={}", name, is_zero ? 0 : is_one ? 1 : value++));
  }
  if (with_prelude) words.insert(words.end(), {"-include-pch", precompiled_prelude(dialect)});
  if (!folder.empty()) words.push_back("-iquote" + folder.string());
  // A fragment may be a static function or a class that nothing calls.
  words.insert(words.end(), {"-femit-all-decls", "-emit-llvm", "-o", "-", "-"});
  FilterResult result = run_filter(words, source, {options_.seconds, kMaxMemory, kMaxBitcodeBytes});
  if (!result.passed_limit.empty()) throw Uncompilable("clang took " + result.passed_limit);
  return result;
}

Compiled Compiler::compile(std::string_view source, Language language,
                           const fs::path& folder) const {
  const std::vector<std::string>& dialects = dialects_for(language);
  // The usual prelude's names may clash with those of a program that brings its own headers.
  const bool may_stand_alone =
      !options_.prelude && source.find("#include") != std::string_view::npos;
  std::vector<std::string> failures;
  std::vector<std::vector<std::string>> undeclared;
  for (const std::string& dialect : dialects) {
    FilterResult result = attempt(source, dialect, true, folder, {});
    if (result.status == 0) return {std::move(result.output), {}};
    failures.push_back(fmt::format("{}: {}", dialect, first_error(result)));
    add_undeclared(result.errors, undeclared.emplace_back());
    if (may_stand_alone) result = attempt(source, dialect, false, folder, {});
    if (result.status == 0) return {std::move(result.output), {}};
  }
  std::vector<size_t> fewest_first(options_.guesses ? dialects.size() : 0);
  std::iota(fewest_first.begin(), fewest_first.end(), 0);
  std::ranges::stable_sort(fewest_first, {}, [&](size_t i) { return undeclared[i].size(); });
  for (const size_t i : fewest_first) {
    // One undeclared name can hide another in the same declaration.
    for (int round = 0; round < kGuessingRounds && !undeclared[i].empty(); ++round) {
      FilterResult result = attempt(source, dialects[i], true, folder, undeclared[i]);
      if (result.status == 0) return {std::move(result.output), std::move(undeclared[i])};
      if (!add_undeclared(result.errors, undeclared[i])) break;
    }
  }
  throw Uncompilable(fmt::to_string(fmt::join(failures, "; ")));
}

}  // namespace magnet
