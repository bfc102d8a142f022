#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "data/dataset.h"
#include "data/preprocess.h"
#include "support/temporary_folder.h"

namespace magnet {

using Strings = std::vector<std::string>;

// Methods with other numbers differ in their name and in one literal.
inline std::string java_method(size_t number) {
  return fmt::format("int f{0}(int x) {{ return x + {0}; }}", number);
}

// Whether `action` throws an InputError whose message holds `text`.
template <class Action>
testing::AssertionResult is_refused(const Action& action, std::string_view text) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(text) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "it was accepted";
}

// A source folder to fill, and the data set made from it.
class SourceFixture : public testing::Test {
 protected:
  SourceFixture() { mute_log(); }

  std::filesystem::path write(const std::string& name, std::string_view content) const {
    return folder.write("source/" + name, content);
  }

  // The plain layout's fragments, with ids from 0.
  void write_fragments(size_t count) const {
    for (size_t i = 0; i < count; ++i) write(fmt::format("fragments/{}.java", i), java_method(i));
  }

  // Classes are named from 1.
  void write_classes(size_t classes, size_t members) const {
    for (size_t i = 0; i < classes * members; ++i) {
      write(fmt::format("{}/{}.java", i / members + 1, i), java_method(i));
    }
  }

  void run() const {
    SoloCommunicator alone;
    preprocess(options, alone);
  }

  testing::AssertionResult run_is_refused(std::string_view text) const {
    return is_refused([&] { run(); }, text);
  }

  // Each as "ID ID TYPE", with "no" for the type of a pair that is not a clone.
  Strings pairs_of(const std::string& split) const {
    const Dataset data(options.out);
    Strings pairs;
    data.for_each_pair(split, [&](const Pair& pair) {
      pairs.push_back(
          fmt::format("{} {} {}", data.fragment_id(pair.a), data.fragment_id(pair.b),
                      pair.clone ? kCloneTypeNames.at(static_cast<size_t>(pair.type)) : "no"));
    });
    return pairs;
  }

  Strings members_of(const std::string& split) const {
    const Dataset data(options.out);
    Strings ids;
    for (const uint32_t index : data.members_of(split)) ids.push_back(data.fragment_id(index));
    return ids;
  }

  std::set<std::string> classes_of(const std::string& split) const {
    const Dataset data(options.out);
    std::set<std::string> classes;
    for (const uint32_t index : data.fragments_of(split))
      classes.insert(data.fragment_class(index));
    return classes;
  }

  TemporaryFolder folder;
  PreprocessOptions options{folder.path() / "source", folder.path() / "data"};
};

}  // namespace magnet
