#include "scan/reader.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/listing.h"
#include "base/log.h"
#include "graphs/front_end.h"

namespace magnet::scan {
namespace {

bool knows(const LoadedModel& model, Language language) {
  return std::ranges::count(model.reading.languages, language) > 0;
}

bool reads_semantic_graphs(const LoadedModel& model) {
  return std::ranges::count(model.detector.config->inputs().views, View::semantic) > 0;
}

std::string_view title_of(Language language) {
  return front_end(language).title;
}

}  // namespace

GraphOptions graph_options_for(const LoadedModel& model, Language language) {
  return {.language = language,
          .semantic = reads_semantic_graphs(model) ? Semantic::required : Semantic::none,
          .basic_blocks = model.reading.basic_blocks,
          .rename_locals = model.reading.rename_locals,
          .hide_names = model.reading.hide_names};
}

bool reads_functions(const LoadedModel& model, Language language) {
  return front_end(language).semantic_source == SemanticSource::steps ||
         !reads_semantic_graphs(model);
}

std::string explain_unread(const std::set<Language>& languages) {
  std::vector<std::string_view> compiled, others;
  for (const Language language : languages) {
    const bool is_compiled = front_end(language).semantic_source == SemanticSource::compiler;
    (is_compiled ? compiled : others).push_back(title_of(language));
  }
  std::vector<std::string> causes;
  if (!compiled.empty()) {
    causes.push_back(fmt::format("reads {} only once compiled, and a scan builds nothing",
                                 listing(compiled, "and")));
  }
  if (!others.empty()) causes.push_back(fmt::format("cannot read {}", listing(others, "or")));
  return fmt::format(
      "the model {}: only exact and renamed copies are found there. Scan with a MAGNET model, or "
      "with --weakest T2",
      fmt::join(causes, "; and it "));
}

std::vector<std::string> warn_of_languages(const LoadedModel& model,
                                           const std::set<Language>& asked) {
  std::vector<std::string_view> known;
  std::ranges::transform(model.reading.languages, std::back_inserter(known), title_of);
  std::vector<std::string> warnings;
  if (known.empty())
    warnings.emplace_back("the model's file does not say which languages it knows");
  for (const Language language : asked) {
    if (known.empty() || knows(model, language)) continue;
    warnings.push_back(
        fmt::format("the model was trained on {}, and not on {}: do not trust its "
                    "scores there",
                    listing(known, "and"), title_of(language)));
  }
  for (const std::string& warning : warnings) log_warning("{}", warning);
  return warnings;
}

Language language_as_known(const LoadedModel& model, const std::filesystem::path& file,
                           Language language) {
  for (const Language known : model.reading.languages) {
    if (is_header_of(known, file)) return known;
  }
  return language;
}

}  // namespace magnet::scan
