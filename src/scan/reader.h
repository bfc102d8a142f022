#pragma once

#include <set>
#include <string>
#include <vector>

#include "eval/loaded_model.h"
#include "graphs/fragment.h"

namespace magnet::scan {

// Those that give new code the graphs which the model was trained on.
GraphOptions graph_options_for(const LoadedModel& model, Language language);

bool needs_compiler(const LoadedModel& model, Language language);

// Logs and returns a warning for each of the languages that the model is known not to have seen.
std::vector<std::string> warn_of_languages(const LoadedModel& model,
                                           const std::set<Language>& asked);

// The language of a file, where a header counts as C for a model that knows only that.
Language language_as_known(const LoadedModel& model, const std::filesystem::path& file,
                           Language language);

}  // namespace magnet::scan
