#include "api/batches.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "api/few_warnings.h"
#include "base/error.h"
#include "base/parallel_for.h"
#include "base/progress.h"
#include "data/fragment_list.h"
#include "dist/activity.h"
#include "eval/scoring.h"
#include "graphs/front_end.h"
#include "scan/reader.h"

namespace magnet {
namespace {

// Parsed code is large until its strings are numbered.
constexpr size_t kReadAtOnce = 512;
// Only for a caller that follows the progress, because each portion encodes its fragments again.
constexpr size_t kMatchedAtOnce = size_t{1} << 14;
constexpr uint32_t kUnread = UINT32_MAX;
constexpr float kNoAnswer = std::numeric_limits<float>::quiet_NaN();

// Gives snippets the graphs that a model reads.
class SnippetReader {
 public:
  SnippetReader(const LoadedModel& model, const Compiler& compiler, const BatchRequest& request,
                std::span<const scan::Snippet> all)
      : model_(model),
        compiler_(compiler),
        request_(request),
        all_(all),
        progress_("sources", all.size()) {
    std::set<Language> languages;
    for (const scan::Snippet& snippet : all)
      languages.insert(scan::language_as_known(model, snippet.file, snippet.language));
    scan::warn_of_languages(model, languages);
  }

  // Returns each one's number in the list, or kUnread.
  std::vector<uint32_t> read(std::span<const scan::Snippet> snippets, FragmentList& list) {
    std::vector<ParsedFragment> parsed(snippets.size());
    parallel_for(snippets.size(), at::get_num_threads(), [&](size_t i) {
      parsed[i] = parse(snippets[i]);
      note_progress();
    });
    std::vector<uint32_t> numbers(snippets.size(), kUnread);
    for (size_t i = 0; i < snippets.size(); ++i) {
      const scan::Snippet& snippet = snippets[i];
      if (!snippet.warning.empty()) doubtful_.add(snippet.warning);
      if (parsed[i].status == ParseStatus::recovered)
        doubtful_.add(fmt::format("{}: {}", snippet.name, parsed[i].reason));
      if (has_graphs(parsed[i].status)) {
        numbers[i] = list.fragments.size();
        list.add(parsed[i]);
        continue;
      }
      const std::string fault = fmt::format("{} cannot be read as {}: {}", snippet.name,
                                            front_end(snippet.language).title, parsed[i].reason);
      if (!request_.skip_unreadable) throw InputError("{}", fault);
      unread_.add(fault);
    }
    progress_.advance(snippets.size());
    return numbers;
  }

  void sum_up() const {
    doubtful_.sum_up("sources may be misread");
    unread_.sum_up("sources cannot be read");
  }

 private:
  ParsedFragment parse(const scan::Snippet& snippet) const {
    GraphOptions options = scan::graph_options_for(model_, snippet.language);
    if (!front_end(snippet.language).has_source() && options.semantic == Semantic::none)
      return {ParseStatus::unparsable, "the model reads source code", {}, {}};
    const std::string folder = snippet.file.empty() ? "" : absolute(snippet.file).parent_path();
    options.header_folder = folder;
    options.compiler = &compiler_;
    options.max_ast_nodes = request_.max_nodes;
    ParsedFragment parsed = parse_fragment(snippet.code, options);
    if (parsed.status == ParseStatus::clean || request_.first_lines.empty()) return parsed;
    // Only now, since moving every function to its line takes the square of a file's length.
    const std::string before(request_.first_lines[&snippet - all_.data()] - 1, '\n');
    parsed.reason = parse_fragment(before + snippet.code, options).reason;
    return parsed;
  }

  const LoadedModel& model_;
  const Compiler& compiler_;
  const BatchRequest& request_;
  std::span<const scan::Snippet> all_;
  Progress progress_;
  FewWarnings doubtful_, unread_;
};

// Calls work(first, count) over `total` items, which take the progress from `from` to `to`.
template <class Work>
void portion_by_portion(size_t total, size_t at_once, const BatchRequest& request, double from,
                        double to, Work work) {
  for (size_t first = 0; first < total; first += at_once) {
    const size_t count = std::min(at_once, total - first);
    work(first, count);
    if (request.progress)
      request.progress(std::lerp(from, to, static_cast<double>(first + count) / total));
  }
}

// Each snippet is embedded once, and no graph outlives its portion.
std::vector<float> score_by_cosine(const LoadedModel& model, const Compiler& compiler,
                                   std::span<const scan::Snippet> snippets,
                                   std::span<const Pair> pairs, const BatchRequest& request) {
  std::vector<float> rows = embed_snippets(model, compiler, snippets, request);
  if (pairs.empty()) return {};
  Embeddings embeddings{
      std::vector<uint32_t>(snippets.size()),
      at::from_blob(rows.data(), {std::ssize(snippets), model.detector.model->embedding_width()})};
  std::iota(embeddings.fragments.begin(), embeddings.fragments.end(), 0);
  return score_by_embedding(embeddings, {pairs.begin(), pairs.end()}).scores;
}

}  // namespace

void require_embedding(const LoadedModel& model) {
  if (model.detector.config->has_embedding()) return;
  throw InputError("this model has no embedding: it only scores pairs");
}

std::vector<float> embed_snippets(const LoadedModel& model, const Compiler& compiler,
                                  std::span<const scan::Snippet> snippets,
                                  const BatchRequest& request) {
  require_embedding(model);
  const Detector& detector = model.detector;
  const size_t width = detector.model->embedding_width();
  std::vector<float> rows(snippets.size() * width, kNoAnswer);
  SnippetReader reader(model, compiler, request, snippets);
  portion_by_portion(snippets.size(), kReadAtOnce, request, 0, 1, [&](size_t first, size_t count) {
    FragmentList list;
    const std::vector<uint32_t> numbers = reader.read(snippets.subspan(first, count), list);
    std::vector<uint32_t> fragments = numbers;
    std::erase(fragments, kUnread);
    if (fragments.empty()) return;
    const Dataset data(std::move(list));
    const Packer packer(data, detector.vocabulary, detector.config->inputs());
    const at::Tensor vectors = embed_fragments(*detector.model, packer, std::move(fragments),
                                               "sources", model.runtime, request.scoring)
                                   .vectors;
    for (size_t i = 0; i < count; ++i) {
      if (numbers[i] == kUnread) continue;
      std::copy_n(vectors.const_data_ptr<float>() + numbers[i] * width, width,
                  rows.data() + (first + i) * width);
    }
  });
  reader.sum_up();
  model.runtime.finish_collectives();
  return rows;
}

std::vector<float> score_snippets(const LoadedModel& model, const Compiler& compiler,
                                  std::span<const scan::Snippet> snippets,
                                  std::span<const Pair> pairs, const BatchRequest& request) {
  const Detector& detector = model.detector;
  if (!detector.model->matches()) return score_by_cosine(model, compiler, snippets, pairs, request);

  const double for_reading =
      static_cast<double>(snippets.size()) / std::max<size_t>(1, snippets.size() + pairs.size());
  SnippetReader reader(model, compiler, request, snippets);
  FragmentList list;
  std::vector<uint32_t> numbers;
  portion_by_portion(snippets.size(), kReadAtOnce, request, 0, for_reading,
                     [&](size_t first, size_t count) {
                       std::ranges::copy(reader.read(snippets.subspan(first, count), list),
                                         std::back_inserter(numbers));
                     });
  reader.sum_up();
  const Dataset data(std::move(list));
  const Packer packer(data, detector.vocabulary, detector.config->inputs());

  std::vector<float> scores(pairs.size(), kNoAnswer);
  const auto match = [&](size_t first, size_t count) {
    std::vector<size_t> places;
    std::vector<Pair> readable;
    for (size_t i = first; i < first + count; ++i) {
      const Pair pair{numbers[pairs[i].a], numbers[pairs[i].b]};
      if (pair.a == kUnread || pair.b == kUnread) continue;
      places.push_back(i);
      readable.push_back(pair);
    }
    if (readable.empty()) return;
    const ScoredPairs scored = score_pairs(*detector.model, packer, std::move(readable), "pairs",
                                           model.runtime, request.scoring);
    for (size_t i = 0; i < places.size(); ++i) scores[places[i]] = scored.scores[i];
  };
  portion_by_portion(pairs.size(), request.progress ? kMatchedAtOnce : pairs.size(), request,
                     for_reading, 1, match);
  model.runtime.finish_collectives();
  return scores;
}

}  // namespace magnet
