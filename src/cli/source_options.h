#pragma once

// The options that say how source is read, which `graph` and `preprocess` share.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <optional>
#include <span>

#include "base/encoding.h"
#include "base/files.h"
#include "graphs/semantic/compiler.h"
#include "graphs/source_file.h"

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

inline void add_encoding_option(CLI::App& command, std::string& encoding) {
  const auto choose = [&encoding](const std::string& name) {
    decode("", name);  // refuses an unknown name before any work
    encoding = name;
  };
  command
      .add_option_function<std::string>("--encoding", choose,
                                        "Of source files, such as shift_jis; by default UTF-8")
      ->type_name("NAME");
}

inline void add_hide_names_option(CLI::App& command, bool& hide_names) {
  command.add_flag("--hide-names", hide_names,
                   "Call the code's own functions f1, f2, and their parameters p1, p2");
}

inline void add_source_options(CLI::App& command, std::optional<Language>& language,
                               std::string& encoding, CompilerOptions& compiler) {
  add_choice<Language>(command, "--language", language, kLanguageNames,
                       "By default a file's ending tells, or else the code");
  add_encoding_option(command, encoding);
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
  group->add_option("--compile-seconds", compiler.seconds, "Processor time for one attempt")
      ->check(CLI::Range(0.001, 86400.0).description(""))
      ->capture_default_str();
}

}  // namespace magnet
