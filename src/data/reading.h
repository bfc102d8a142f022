#pragma once

#include <string>
#include <vector>

#include "graphs/language.h"

namespace magnet {

// How source became a data set's graphs. A model that it trained reads new code in the same way.
struct Reading {
  std::vector<Language> languages = {};  // empty if unknown
  bool basic_blocks = false;
  bool rename_locals = false;
  bool hide_names = false;

  // As among a manifest's options, of which the others are ignored.
  std::string to_json() const;
  static Reading from_json(const std::string& text);
};

}  // namespace magnet
