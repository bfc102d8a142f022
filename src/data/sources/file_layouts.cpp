// The layouts with one file for each fragment.

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "base/error.h"
#include "base/log.h"
#include "data/sources/layouts.h"
#include "data/sources/text.h"
#include "data/store/manifest.h"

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

// Beside code, text files are notes unless `pairs_name_files`.
// Headers are fragments only where there is no other code.
void keep_code(Paths& files, bool pairs_name_files) {
  const bool has_code = std::ranges::any_of(files, is_code);
  const auto is_header = [](const fs::path& file) {
    const std::optional<Language> language = language_of(file);
    return language && is_header_of(*language, file);
  };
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

// The id is the path below `root`, without the ending.
void add_files(const Paths& files, const fs::path& root, FragmentTable& fragments) {
  for (const fs::path& file : files) {
    const std::string id = file.lexically_relative(root).replace_extension();
    const auto read = [path = file.native()](size_t max_bytes) {
      return read_start(path, max_bytes);
    };
    if (!fragments.add({id, "", read, language_of(file), file.parent_path()})) {
      throw InputError("{:?} and another file have the same id, {}: rename one", file.string(),
                       excerpt(id));
    }
  }
}

Corpus read_listed_files(const fs::path& folder, const std::vector<SplitFile>& lists) {
  Paths files;
  collect_files(folder, files);
  std::erase_if(files, [&](const fs::path& file) {
    return std::ranges::count(lists, file, &SplitFile::path) > 0;
  });
  keep_code(files, true);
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

}  // namespace

bool is_plain(const fs::path& source) {
  if (fs::is_directory(source / "fragments")) return true;
  if (!find_split_files(source, kTableEndings).empty()) return true;
  return sub_folders(source).empty() && std::ranges::any_of(list_folder(source), is_code);
}

Corpus read_plain(const fs::path& source) {
  return read_listed_files(fs::is_directory(source / "fragments") ? source / "fragments" : source,
                           find_split_files(source, kTableEndings));
}

bool is_fa_ast(const fs::path& source) {
  return fs::is_directory(source / "bigclonebenchdata") ||
         (!find_split_files(source, kFaAstEndings).empty() && sub_folders(source).size() == 1);
}

Corpus read_fa_ast(const fs::path& source) {
  const Paths folders = sub_folders(source);
  return read_listed_files(folders.size() == 1 ? folders.front() : source / "bigclonebenchdata",
                           find_split_files(source, kFaAstEndings));
}

bool is_class_folders(const fs::path& source) {
  if (fs::is_directory(source / "train") && fs::is_directory(source / "test")) {
    throw InputError(
        "the folders in {} look like splits, not classes: gather each class in one folder, or pass "
        "--format classes",
        source.string());
  }
  return sub_folders(source).size() >= 2;
}

Corpus read_class_folders(const fs::path& source) {
  Paths files;
  for (const fs::path& folder : sub_folders(source)) collect_files(folder, files);
  keep_code(files, false);
  Corpus corpus;
  add_files(files, source, corpus.fragments);
  std::vector<uint32_t> members(files.size());
  std::iota(members.begin(), members.end(), 0);
  for (const uint32_t member : members) {
    const std::string& id = corpus.fragments[member].id;
    corpus.fragments.set_class(member, id.substr(0, id.find('/')));
  }
  corpus.splits.push_back({.name = std::string(kUndividedSplit), .members = std::move(members)});
  return corpus;
}

}  // namespace magnet
