#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/filter.h"
#include "graphs/language.h"

namespace magnet {

struct CompilerOptions {
  std::string clang = {};  // empty for the one beside the LLVM that magnet was built with
  // Values of -std, tried in turn. Empty for a list that suits each language.
  std::vector<std::string> dialects = {};
  // Read before each fragment, in place of the usual headers.
  std::optional<std::string> prelude = std::nullopt;
  std::vector<std::string> flags = {};
  double seconds = 20;  // of processor time, for one attempt
  // If all dialects fail, takes undeclared names for constants whose #define was stripped.
  bool guesses = true;
};

struct Compiled {
  std::string bitcode;
  std::vector<std::string> guessed;  // the names that were taken for constants
};

bool is_bitcode(std::string_view bytes);

// Compiles C and C++ to LLVM bitcode with clang. Nothing is linked or run. For any thread.
class Compiler {
 public:
  explicit Compiler(CompilerOptions options);
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;

  // `folder` holds the source's own headers. Throws Uncompilable with each dialect's first error,
  // or InputError if clang or the prelude is at fault.
  Compiled compile(std::string_view source, Language language,
                   const std::filesystem::path& folder = {}) const;

  // Turns bitcode into IR as text. LLVM's reader may end the process on damaged bitcode, so that
  // process must be another. Throws Uncompilable, or InputError if clang cannot be started.
  std::string disassemble(std::string_view bitcode) const;

  // Throws those InputErrors now.
  void check(Language language) const;

 private:
  FilterResult attempt(std::string_view source, const std::string& dialect, bool with_prelude,
                       const std::filesystem::path& folder,
                       const std::vector<std::string>& guessed) const;
  const std::vector<std::string>& dialects_for(Language language) const;
  std::vector<std::string> command(const std::string& dialect, bool for_header) const;
  // Parsing the headers would take ten times as long as a fragment does.
  std::string precompiled_prelude(const std::string& dialect) const;

  CompilerOptions options_;
  mutable std::mutex mutex_;
  mutable std::optional<NamelessFile> prelude_;
  mutable std::map<std::string, NamelessFile> preludes_;  // precompiled, by dialect
};

}  // namespace magnet
