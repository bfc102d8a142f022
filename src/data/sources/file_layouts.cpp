// The layouts with one file for each fragment.

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "data/sources/class_evidence.h"
#include "data/sources/class_tables.h"
#include "data/sources/layouts.h"
#include "data/sources/text.h"
#include "data/store/manifest.h"
#include "graphs/front_end.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

const std::vector<std::string_view> kFaAstEndings = {"data.txt"};

std::string ending_of(const fs::path& file) {
  return lower_case(file.extension().native());
}

// Data sets often keep code in such files.
bool is_text(const fs::path& file) {
  return ending_of(file) == ".txt" || !file.has_extension();
}

bool is_code(const fs::path& file) {
  return language_of(file).has_value();
}

// Follows a link to a folder only at the top, where it cannot make a loop.
void collect_files(const fs::path& folder, Paths& files) {
  for (const fs::directory_entry& entry : list_folder(folder)) {
    if (!entry.is_directory()) {
      files.push_back(entry);
    } else if (!entry.is_symlink()) {
      collect_files(entry, files);
    }
  }
}

std::string read_start(const fs::path& path, size_t max_bytes) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error) throw InputError("cannot read {:?}: {}", path.string(), error.message());
  std::string text(std::min(size, max_bytes), '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw InputError("cannot read {:?}: {}", path.string(), std::strerror(errno));
  }
  return text;
}

bool is_header(const fs::path& file) {
  const std::optional<Language> language = language_of(file);
  return language && is_header_of(*language, file);
}

// For a source that also holds its scripts, say. Endings may lie, so where none fits, all stay.
void keep_family_of(Language wanted, Paths& files) {
  const auto fits = [&](const fs::path& file) {
    return is_code(file) && front_end(*language_of(file)).family == front_end(wanted).family;
  };
  if (std::ranges::none_of(files, fits)) return;
  const size_t others =
      std::erase_if(files, [&](const fs::path& file) { return is_code(file) && !fits(file); });
  if (others > 0)
    log_warning("passing over {} files that are not {}", others, front_end(wanted).title);
}

// A data set whose code lies in text files or headers may come with the scripts that made it.
void drop_scripts(Paths& files) {
  const auto is_script = [](const fs::path& file) { return language_of(file) == Language::python; };
  const auto is_loose = [](const fs::path& file) { return is_text(file) || is_header(file); };
  const auto is_other_code = [&](const fs::path& file) {
    return is_code(file) && !is_script(file) && !is_header(file);
  };
  const auto scripts = std::ranges::count_if(files, is_script);
  if (scripts == 0 || scripts >= std::ranges::count_if(files, is_loose) ||
      std::ranges::any_of(files, is_other_code)) {
    return;
  }
  // Several in each of two folders are classes, however many notes lie beside them.
  std::map<fs::path, size_t> by_folder;
  size_t classes = 0;
  for (const fs::path& file : files) {
    if (is_script(file) && ++by_folder[file.parent_path()] == 2) ++classes;
  }
  if (classes > 1) return;
  const std::string example = *std::ranges::find_if(files, is_script);
  log_warning("passing over {} scripts, such as {:?}; --language python reads them instead",
              std::erase_if(files, is_script), example);
}

// Such files are more often tools than fragments, and would be paired with all the others.
void warn_of_rare_languages(const Paths& files) {
  constexpr size_t kRareBelowOneIn = 10;
  std::map<Language, std::vector<const fs::path*>> by_family;
  for (const fs::path& file : files) {
    if (const auto language = language_of(file))
      by_family[front_end(*language).family].push_back(&file);
  }
  for (const auto& [family, members] : by_family) {
    if (members.size() * kRareBelowOneIn >= files.size()) continue;
    log_warning(
        "only {} of {} files are {}, such as {:?}: if they are no fragments, name the language of "
        "the others with --language",
        members.size(), files.size(), front_end(family).title, members.front()->native());
  }
}

// Beside code, text files are notes unless `pairs_name_files`.
// Headers are fragments only where there is no other code.
void keep_code(Paths& files, bool pairs_name_files, const Selection& selection) {
  if (selection.language) keep_family_of(*selection.language, files);
  if (selection.language ? selection.language != Language::python : !pairs_name_files)
    drop_scripts(files);
  const bool has_code = std::ranges::any_of(files, is_code);
  if (std::ranges::count_if(files, is_header) < std::ranges::count_if(files, is_code))
    std::erase_if(files, is_header);
  const auto is_other = [&](const fs::path& file) {
    return !is_code(file) && !(is_text(file) && (pairs_name_files || !has_code));
  };
  if (const auto other = std::ranges::find_if(files, is_other); other != files.end()) {
    const std::string example = *other;
    log_warning("passing over {} files that are not code, such as {:?}",
                std::erase_if(files, is_other), example);
  }
}

// The id is the path below `root`, without the ending unless that alone tells two languages apart.
void add_files(const Paths& files, const fs::path& root, FragmentTable& fragments) {
  const auto stem_of = [&](const fs::path& file) -> std::string {
    return file.lexically_relative(root).replace_extension();
  };
  std::map<std::string, std::set<Language>> languages_by_stem;
  for (const fs::path& file : files) {
    if (const auto language = language_of(file)) languages_by_stem[stem_of(file)].insert(*language);
  }
  for (const fs::path& file : files) {
    std::string id = stem_of(file);
    if (languages_by_stem[id].size() > 1) id += file.extension();
    const auto read = [path = file.native()](size_t max_bytes) {
      return read_start(path, max_bytes);
    };
    if (!fragments.add({id, "", read, language_of(file), file.parent_path()})) {
      throw InputError("{:?} and another file have the same id, {}: rename one", file.string(),
                       excerpt(id));
    }
  }
}

Corpus read_listed_files(const fs::path& folder, const std::vector<SplitFile>& lists,
                         const Selection& selection) {
  Paths files;
  collect_files(folder, files);
  std::erase_if(files, [&](const fs::path& file) {
    return std::ranges::count(lists, file, &SplitFile::path) > 0;
  });
  keep_code(files, true, selection);
  Corpus corpus;
  add_files(files, folder, corpus.fragments);
  corpus.splits = listed_splits(lists);
  return corpus;
}

// A data set that was written into the source is not a class.
Paths sub_folders(const fs::path& source) {
  Paths folders;
  for (const fs::directory_entry& entry : list_folder(source)) {
    if (entry.is_directory() && !fs::exists(entry.path() / kIndexName) &&
        !fs::exists(entry.path() / kUnfinishedName)) {
      folders.push_back(entry);
    }
  }
  return folders;
}

// Whether each file lies in LANGUAGE/CLASS, where the first folder is named after a language.
bool lies_by_language(const Paths& files, const fs::path& source) {
  return std::ranges::all_of(files, [&](const fs::path& file) {
    const fs::path path = file.lexically_relative(source);
    const std::string top = lower_case(path.begin()->native());
    return std::distance(path.begin(), path.end()) > 2 &&
           (std::ranges::count(kLanguageNames, top) > 0 || is_code("code." + top));
  });
}

}  // namespace

bool is_plain(const fs::path& source) {
  if (fs::is_directory(source / "fragments")) return true;
  if (!find_split_files(source, kTableEndings).empty()) return true;
  return sub_folders(source).empty() && std::ranges::any_of(list_folder(source), is_code);
}

Corpus read_plain(const fs::path& source, const Selection& selection) {
  return read_listed_files(fs::is_directory(source / "fragments") ? source / "fragments" : source,
                           find_split_files(source, kTableEndings), selection);
}

bool is_fa_ast(const fs::path& source) {
  return fs::is_directory(source / "bigclonebenchdata") ||
         (!find_split_files(source, kFaAstEndings).empty() && sub_folders(source).size() == 1);
}

Corpus read_fa_ast(const fs::path& source, const Selection& selection) {
  const Paths folders = sub_folders(source);
  return read_listed_files(folders.size() == 1 ? folders.front() : source / "bigclonebenchdata",
                           find_split_files(source, kFaAstEndings), selection);
}

bool is_class_folders(const fs::path& source) {
  if (fs::is_directory(source / "train") && fs::is_directory(source / "test")) {
    throw InputError(
        "the folders in {} look like splits, not classes: gather each class in one folder, or pass "
        "--format classes. For the functions of a project, pass --format tree",
        source.string());
  }
  return sub_folders(source).size() >= (find_class_splits(source) ? 1 : 2);
}

Corpus read_class_folders(const fs::path& source, const Selection& selection) {
  Paths files;
  for (const fs::path& folder : sub_folders(source)) collect_files(folder, files);
  std::erase_if(files, [&](const fs::path& file) { return !selection.wants(file); });
  keep_code(files, false, selection);
  const bool by_language = lies_by_language(files, source);
  std::vector<FiledCode> filed;
  filed.reserve(files.size());
  for (const fs::path& file : files) {
    std::string_view below = std::string_view(file.native()).substr((source / "").native().size());
    if (by_language) below.remove_prefix(below.find('/') + 1);
    filed.push_back({below.substr(0, below.find('/')), &file});
  }
  const std::optional<fs::path> table = find_class_splits(source);
  if (!table && !selection.has_classes && !are_plainly_classes(source, filed)) {
    throw InputError(
        "it is not plain that the folders in {} are classes. For the functions of a project, with "
        "no labels, pass --format tree. If the files of each folder do the same job, pass --format "
        "classes",
        source.string());
  }
  if (!table && !selection.has_classes) {
    log_info(
        "taking each folder for a class, whose files are all clones of each other; for a project, "
        "pass --format tree");
  }
  warn_of_rare_languages(files);
  Corpus corpus;
  add_files(files, source, corpus.fragments);
  std::vector<uint32_t> members(files.size());
  std::iota(members.begin(), members.end(), 0);
  for (const uint32_t member : members) corpus.fragments.set_class(member, filed[member].folder);
  if (table && !members.empty()) {
    const bool is_complete = selection.languages.empty() && !selection.language;
    corpus.splits = read_class_splits(*table, corpus.fragments, is_complete);
  } else {
    corpus.splits.push_back({.name = std::string(kUndividedSplit), .members = std::move(members)});
  }
  return corpus;
}

}  // namespace magnet
