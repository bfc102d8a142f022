#pragma once

#include <set>
#include <string>
#include <vector>

#include "eval/loaded_model.h"
#include "graphs/fragment.h"

namespace magnet::scan {

// Those that give new code the graphs which the model was trained on.
GraphOptions graph_options_for(const LoadedModel& model, Language language);

// Whether a function that is cut out of its file gives the graphs that the model reads.
bool reads_functions(const LoadedModel& model, Language language);
// What it means for a scan that it does not.
std::string explain_unread(const std::set<Language>& languages);

// Logs and returns a warning for each of the languages that the model is known not to have seen.
std::vector<std::string> warn_of_languages(const LoadedModel& model,
                                           const std::set<Language>& asked);

// The language of a file, where a header counts as C for a model that knows only that.
Language language_as_known(const LoadedModel& model, const std::filesystem::path& file,
                           Language language);

}  // namespace magnet::scan
