#pragma once

#include <filesystem>
#include <string>

#include "base/schema.h"

namespace magnet {

// The model file or run that a value of `train.init_from` names. `magnet:general` is the one that
// ships.
std::filesystem::path donor_path(const std::string& init_from);

struct InheritedSettings {
  Settings settings;
  std::string overruled;  // a warning, or empty
};

// The settings, with the `model` keys that `train.init_from` hands down. A file's values yield
// where the weights need others, so that any config can fine-tune any model. Those from the command
// line, and those of the `insisted` keys, are refused instead, with an InputError.
//
// A run that resumes takes them from its own config, since the other model may be gone.
InheritedSettings inherit_model(Settings settings, const Schema::Words& insisted = {});

}  // namespace magnet
