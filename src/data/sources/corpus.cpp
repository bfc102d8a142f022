#include "data/sources/corpus.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/encoding.h"
#include "base/error.h"
#include "data/sources/layouts.h"
#include "data/sources/text.h"
#include "graphs/front_end.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

struct Layout {
  std::string_view name;
  bool (*matches)(const fs::path&);
  Corpus (*read)(const fs::path&, const Selection&);
};

// The first that matches is taken, so the least particular is last.
constexpr std::array<Layout, 8> kLayouts = {{
    {"codexglue", is_codexglue, read_codexglue},
    {"labelled-lines", is_labelled_lines, read_labelled_lines},
    {"fa-ast", is_fa_ast, read_fa_ast},
    {"bigcloneeval", is_bigcloneeval, read_bigcloneeval},
    {"bcb-export", is_bcb_export, read_bcb_export},
    {"plain", is_plain, read_plain},
    {"classes", is_class_folders, read_class_folders},
    {"tree", [](const fs::path&) { return false; }, read_tree},
}};

}  // namespace

bool FragmentTable::add(SourceFragment fragment) {
  if (fragment.id.find_first_of("\t\n\r") != std::string::npos) {
    throw InputError(
        "the id {} holds a tab or a line break, which no table of results can: rename it",
        excerpt(fragment.id));
  }
  if (!numbers_.try_emplace(fragment.id, size()).second) return false;
  fragments_.push_back(std::move(fragment));
  return true;
}

std::optional<uint32_t> FragmentTable::find_id(std::string_view id) const {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint32_t> FragmentTable::find(std::string_view name) const {
  if (const auto number = find_id(name)) return number;
  std::string path(name);
  std::ranges::replace(path, '\\', '/');
  const size_t dot = std::min(path.rfind('.'), path.size());
  const std::string ending = lower_case(std::string_view(path).substr(dot));
  // pandas writes the id 11 as 11.0 once a column has had a gap.
  const bool has_ending = language_of(path) || ending == ".txt" || ending == ".0";
  const size_t ending_bytes = has_ending ? ending.size() : 0;
  for (std::string_view rest = path;; rest.remove_prefix(rest.find('/') + 1)) {
    // Files that differ in their endings alone keep them in their ids.
    if (const auto number = find_id(rest)) return number;
    if (const auto number = find_id(rest.substr(0, rest.size() - ending_bytes))) return number;
    if (rest.find('/') == std::string_view::npos) return std::nullopt;
  }
}

bool Selection::wants(const fs::path& file) const {
  return languages.empty() || std::ranges::any_of(languages, [&](Language wanted) {
           return language_of(file) == wanted || is_header_of(wanted, file);
         });
}

std::vector<fs::directory_entry> list_folder(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator listing(folder, error);
  if (error) throw InputError("cannot read the folder {}: {}", folder.string(), error.message());
  std::vector<fs::directory_entry> entries;
  for (const fs::directory_entry& entry : listing) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX") entries.push_back(entry);
  }
  std::ranges::sort(entries, natural_less, [&](const fs::directory_entry& entry) {
    return std::string_view(entry.path().native()).substr(folder.native().size());
  });
  return entries;
}

std::vector<SplitFile> find_split_files(const fs::path& folder,
                                        const std::vector<std::string_view>& endings) {
  const std::vector<fs::directory_entry> entries = list_folder(folder);
  std::vector<SplitFile> files;
  for (const auto& [split, stem] : kSplitSpellings) {
    for (const fs::directory_entry& entry : entries) {
      const std::string name = lower_case(entry.path().filename().native());
      if (!name.starts_with(stem) || std::ranges::count(endings, name.substr(stem.size())) == 0) {
        continue;
      }
      if (!files.empty() && files.back().name == split) {
        throw InputError("{} and {} are both the split {}: rename one", files.back().path.string(),
                         entry.path().string(), split);
      }
      files.push_back({std::string(split), entry.path()});
    }
  }
  return files;
}

std::vector<SourceSplit> listed_splits(const std::vector<SplitFile>& files) {
  std::vector<SourceSplit> splits;
  splits.reserve(files.size());
  for (const SplitFile& file : files) splits.push_back({file.name, {{file.path}}});
  return splits;
}

std::vector<std::string> layout_names() {
  std::vector<std::string> names;
  names.reserve(kLayouts.size());
  for (const Layout& layout : kLayouts) names.emplace_back(layout.name);
  return names;
}

Corpus read_corpus(const fs::path& source, const std::string& layout, const Selection& selection) {
  if (!fs::is_directory(source)) {
    throw InputError("{} is not a folder: name the folder that holds the code and the pairs",
                     source.string());
  }
  const auto* chosen = std::ranges::find_if(kLayouts, [&](const Layout& candidate) {
    return layout.empty() ? candidate.matches(source) : candidate.name == layout;
  });
  if (chosen == kLayouts.end()) {
    throw InputError(
        "{} has none of the layouts that are known by their files. For the functions of a project, "
        "pass --format tree; if each folder is a class, --format classes. For labelled pairs, the "
        "simplest is a folder `fragments` of source files beside a train.csv with the columns "
        "a,b,label. docs/data.md describes all",
        source.string());
  }
  if (selection.include_internal && chosen->read != read_bigcloneeval) {
    throw InputError("--include-internal applies to the layout bigcloneeval alone");
  }
  if (!selection.languages.empty() && chosen->read != read_class_folders &&
      chosen->read != read_tree) {
    throw InputError("--languages applies to the layouts classes and tree alone, and this is {}",
                     chosen->name);
  }
  if (selection.tree != TreeOptions() && chosen->read != read_tree) {
    throw InputError("--exclude, --follow-links and --min-tokens go with --format tree");
  }
  Corpus corpus = chosen->read(source, selection);
  corpus.layout = chosen->name;
  if (corpus.fragments.size() == 0) {
    throw InputError("{} holds no code in the layout {}: see docs/data.md", source.string(),
                     corpus.layout);
  }
  return corpus;
}

Language guess_language(const FragmentTable& fragments, const std::string& encoding) {
  constexpr size_t kBytesEach = 1 << 14;
  const uint64_t samples = std::min<uint64_t>(fragments.size(), 100);
  std::array<size_t, kLanguageNames.size()> votes = {};
  for (uint64_t i = 0; i < samples; ++i) {
    const SourceFragment& fragment = fragments[i * fragments.size() / samples];
    std::string code = fragment.language ? "" : fragment.read(kBytesEach);
    if (!encoding.empty()) code = decode(code, encoding).text;
    const Language language = fragment.language.value_or(language_by_idioms(code));
    ++votes[static_cast<size_t>(front_end(language).family)];
  }
  return static_cast<Language>(std::ranges::max_element(votes) - votes.begin());
}

}  // namespace magnet
