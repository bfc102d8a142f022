#pragma once

// The options that say how source is read, which `graph` and `preprocess` share.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <optional>
#include <span>

#include "base/files.h"
#include "graphs/semantic/compiler.h"

namespace magnet {

// An option that sets `field` to the enumerator whose place among `names` is the value's.
template <class Enum, class Field>
CLI::Option* add_choice(CLI::App& command, const char* option, Field& field,
                        std::span<const std::string_view> names, const char* help) {
  const auto choose = [&field, names](const std::string& name) {
    field = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  return command.add_option_function<std::string>(option, choose, help)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())));
}

inline void add_source_options(CLI::App& command, std::optional<Language>& language,
                               CompilerOptions& compiler) {
  add_choice<Language>(command, "--language", language, kLanguageNames,
                       "By default a file's ending tells, or else the code");
  CLI::App* group = command.add_option_group("Semantic graphs of C and C++");
  group->add_option("--clang", compiler.clang, "The compiler, no newer than magnet's LLVM");
  group
      ->add_option("--dialect", compiler.dialects,
                   "Values of -std to try in turn, such as gnu89,gnu++98")
      ->delimiter(',')
      ->allow_extra_args(false);
  group
      ->add_option_function<std::string>(
          "--prelude", [&compiler](const std::string& file) { compiler.prelude = read_file(file); },
          "Read before each fragment, in place of the usual headers")
      ->type_name("FILE");
  group->add_option("--cflag", compiler.flags, "One more word for clang, as in --cflag=-Iinclude")
      ->allow_extra_args(false);
  group->add_flag("!--no-guesses", compiler.guesses,
                  "Never take an undeclared name for a constant");
  group->add_option("--compile-seconds", compiler.seconds, "The limit on one attempt")
      ->check(CLI::Range(0.001, 86400.0).description(""))
      ->capture_default_str();
}

}  // namespace magnet
