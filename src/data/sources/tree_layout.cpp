// The layout `tree`: the functions of any source tree, with no labels.

#include <algorithm>
#include <memory>
#include <numeric>

#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "base/parallel_for.h"
#include "base/progress.h"
#include "data/sources/layouts.h"
#include "data/sources/source_tree.h"
#include "data/store/spool.h"
#include "graphs/front_end.h"
#include "graphs/source_file.h"

namespace magnet {
namespace {

// The functions of only this many files are in memory for each thread.
constexpr size_t kTreeFilesPerThread = 32;
constexpr size_t kMostNamedFaults = 10;

// The `f` of `a::b<T>::f<T>`. Empty for what has no name of its own, such as `<module>`.
std::string simple_name(std::string_view name) {
  size_t start = 0;
  size_t end = std::string_view::npos;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    constexpr std::string_view kOperator = "operator";
    const std::string_view rest = name.substr(at);
    // Its sign may be a bracket, and its type may have scopes.
    if (at == start && rest.starts_with(kOperator) &&
        rest.find_first_of(" <>=-") == kOperator.size()) {
      return std::string(rest);
    }
    if (rest.front() == '<' && depth++ == 0) end = at;
    if (rest.front() == '>') --depth;
    if (depth == 0 && rest.starts_with("::")) {
      start = at + 2;
      end = std::string_view::npos;
    }
  }
  return std::string(name.substr(start, end - start));
}

struct FunctionsOfFile {
  Language language = kDefaultLanguage;
  FileDefinitions definitions;
  bool is_not_utf8 = false;
};

class TreeReader {
 public:
  TreeReader(const std::filesystem::path& root, const Selection& selection)
      : root_(root), selection_(selection) {}

  Corpus read() && {
    const std::vector<TreeFile> files = wanted_files();
    Progress progress("files", files.size());
    const size_t batch = selection_.threads * kTreeFilesPerThread;
    for (size_t first = 0; first < files.size(); first += batch) {
      std::vector<FunctionsOfFile> split(std::min(batch, files.size() - first));
      parallel_for(split.size(), selection_.threads,
                   [&](size_t i) { split[i] = split_file(files[first + i]); });
      for (size_t i = 0; i < split.size(); ++i) add(files[first + i].path, split[i]);
      progress.advance(split.size());
    }
    progress.finish();
    report();
    std::vector<uint32_t> members(corpus_.fragments.size());
    std::iota(members.begin(), members.end(), 0);
    corpus_.splits.push_back({.name = "train", .members = std::move(members)});
    corpus_.is_cut_out = true;
    return std::move(corpus_);
  }

 private:
  std::vector<TreeFile> wanted_files() const {
    TreeListing listing = list_tree_files({.trees = {root_},
                                           .excludes = selection_.tree.excludes,
                                           .follow_links = selection_.tree.follow_links,
                                           .max_bytes = selection_.max_bytes});
    for (const std::string& pattern : listing.idle_excludes) {
      log_warning("--exclude {:?} matches nothing", pattern);
    }
    std::erase_if(listing.files, [&](const TreeFile& file) {
      const std::optional<Language> language = language_of(file.path);
      if (!language) return false;
      return !selection_.wants(file.path) ||
             (selection_.language &&
              front_end(*selection_.language).family != front_end(*language).family);
    });
    return std::move(listing.files);
  }

  FunctionsOfFile split_file(const TreeFile& file) const try {
    if (!file.fault.empty()) throw InputError("{}", file.fault);
    const Language language = selection_.language.value_or(*language_of(file.path));
    const std::string source = read_tree_file(root_ / file.path, selection_.encoding);
    return {language, split_into_functions(source, language), !is_utf8(source)};
  } catch (const InputError& fault) {
    return {.definitions = {ParseStatus::unparsable, fault.what(), {}}};
  }

  void add(const std::string& path, const FunctionsOfFile& file) {
    if (!has_graphs(file.definitions.status)) {
      if (++skipped_files_ <= kMostNamedFaults) {
        log_warning("passing over {:?}: {}", path, file.definitions.reason);
      }
      return;
    }
    if (file.is_not_utf8 && not_utf8_++ == 0) first_not_utf8_ = path;
    if (lost_ == 0 && !file.definitions.lost.empty()) {
      first_lost_ = fmt::format("{}:{}", path, file.definitions.lost.front().line);
    }
    lost_ += file.definitions.lost.size();
    functions_at_ = {};
    for (const Definition& function : file.definitions.found) {
      if (function.signature.tokens.size() < selection_.tree.min_tokens) {
        ++too_short_;
      } else {
        add_function(path, file.language, function);
      }
    }
  }

  void add_function(const std::string& path, Language language, const Definition& function) {
    const auto read = [code = code_, offset = code_->size(), length = function.code.size()](
                          size_t /*max_bytes*/) { return code->read(offset, length); };
    code_->append(function.code);
    const std::string place = fmt::format("{}:{}-{}", path, function.start, function.end);
    size_t& count = functions_at_[place];
    const std::string id = ++count == 1 ? place : fmt::format("{}#{}", place, count);
    corpus_.fragments.add({id, "", read, language, "", simple_name(function.name)});
  }

  void report() const {
    if (skipped_files_ > kMostNamedFaults) {
      log_warning("passing over {} more files", skipped_files_ - kMostNamedFaults);
    }
    if (not_utf8_ > 0) log_warning("{}", not_utf8_warning(first_not_utf8_, not_utf8_));
    if (lost_ > 0)
      log_warning("{} functions could not be read, the first at {:?}", lost_, first_lost_);
    if (too_short_ == 0) return;
    const size_t least = selection_.tree.min_tokens;
    if (corpus_.fragments.size() == 0) {
      throw InputError("every function in {} has fewer than {} tokens: lower --min-tokens",
                       root_.string(), least);
    }
    log_info("leaving out {} functions of fewer than {} tokens (--min-tokens)", too_short_, least);
  }

  const std::filesystem::path& root_;
  const Selection& selection_;
  std::shared_ptr<Spool> code_ = std::make_shared<Spool>();
  Corpus corpus_;
  std::unordered_map<std::string, size_t> functions_at_;  // the places in the current file
  size_t skipped_files_ = 0, not_utf8_ = 0, lost_ = 0, too_short_ = 0;
  std::string first_not_utf8_, first_lost_;
};

}  // namespace

Corpus read_tree(const std::filesystem::path& source, const Selection& selection) {
  return TreeReader(source, selection).read();
}

}  // namespace magnet
