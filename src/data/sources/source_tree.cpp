#include "data/sources/source_tree.h"

#include <fnmatch.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"
#include "data/sources/git_ignore.h"
#include "dist/activity.h"
#include "graphs/front_end.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLinkLoop = "a loop of links";
// As far as git looks for the same sign.
constexpr size_t kBinaryProbeBytes = 8000;

bool lies_within(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

bool is_source(const fs::path& path) {
  const std::optional<Language> language = language_of(path);
  return language && front_end(*language).has_source();
}

class Walk {
 public:
  explicit Walk(const TreeWalk& options)
      : options_(options), idle_(options.excludes.begin(), options.excludes.end()) {
    for (const fs::path& tree : options.trees) roots_.insert(fs::canonical(tree));
  }

  TreeListing list() && {
    for (; tree_ < options_.trees.size(); ++tree_) {
      folders_ = {fs::path()};
      // Links come last, so that a file goes by its own name.
      while (!folders_.empty() || !links_.empty()) {
        std::deque<fs::path>& queue = folders_.empty() ? links_ : folders_;
        const fs::path path = std::move(queue.front());
        queue.pop_front();
        &queue == &links_ ? follow(path) : read_folder(path);
      }
    }
    std::ranges::sort(files_, {}, [](const TreeFile& f) { return std::tie(f.tree, f.path); });
    return {std::move(files_), {idle_.begin(), idle_.end()}};
  }

 private:
  fs::path on_disk(const fs::path& path) const { return options_.trees[tree_] / path; }

  void add(const fs::path& path, std::string fault = {}) {
    files_.push_back({tree_, path.string(), std::move(fault)});
  }

  bool is_excluded(const fs::path& path, bool is_folder) {
    const std::string tree = on_disk("");
    std::vector<std::string> forms = {path.filename(), path, "/" + path.string(),
                                      "./" + path.string()};
    for (size_t i = 0, count = forms.size(); is_folder && i < count; ++i) {
      forms.push_back(forms[i] + "/");
    }
    bool excluded = false;
    for (const std::string& pattern : options_.excludes) {
      // As a shell completes it. The names of folders above the tree must not match by themselves.
      const char* within = pattern.c_str() + (pattern.starts_with(tree) ? tree.size() - 1 : 0);
      if (std::ranges::none_of(forms, [&](const std::string& form) {
            return ::fnmatch(within, form.c_str(), 0) == 0;
          })) {
        continue;
      }
      idle_.erase(pattern);
      excluded = true;
    }
    return excluded;
  }

  // Null unless they are followed.
  GitIgnore::Shared git_patterns_of(const fs::path& folder) {
    if (!options_.follow_gitignore) return nullptr;
    return git_patterns_[folder] =
               folder.empty() ? GitIgnore::of_tree(options_.trees[tree_])
                              : git_patterns_.at(folder.parent_path())->enter(folder.filename());
  }

  void read_folder(const fs::path& folder) {
    note_progress();
    std::error_code fault;
    const fs::path real = fs::canonical(on_disk(folder), fault);
    std::set<fs::directory_entry> entries;
    for (fs::directory_iterator next(on_disk(folder), fault); !fault && next != end(next);
         next.increment(fault)) {
      entries.insert(*next);
    }
    if (fault) add(folder, "cannot read the folder: " + fault.message());
    const GitIgnore::Shared git = git_patterns_of(folder);
    for (const fs::directory_entry& entry : entries) {
      const fs::path name = entry.path().filename();
      if (name == ".git" || name == ".hg" || name == ".svn" || roots_.contains(real / name))
        continue;
      const bool is_folder = entry.is_directory(fault);
      const bool is_loop = fault == std::errc::too_many_symbolic_link_levels;
      if (!(is_folder || is_loop || is_source(name)) || is_excluded(folder / name, is_folder))
        continue;
      const bool is_link = entry.is_symlink(fault);
      if (git && git->ignores(name, is_folder && !is_link)) {
        files_.push_back({tree_, (folder / name).string() + (is_folder ? "/" : ""), {}, true});
      } else if (is_link) {
        links_.push_back(folder / name);
      } else {
        take(folder / name);
      }
    }
  }

  void take(const fs::path& path) {
    std::error_code fault;
    const fs::file_status status = fs::status(on_disk(path), fault);
    if (is_directory(status)) {
      const std::string_view foreign = foreign_folder_kind(on_disk(path));
      return foreign.empty() ? folders_.push_back(path) : add(path, std::string(foreign));
    }
    if (fault) return add(path, "cannot read it: " + fault.message());
    if (!is_regular_file(status)) return add(path, "not a regular file");
    const uintmax_t bytes = fs::file_size(on_disk(path), fault);
    if (fault || bytes <= options_.max_bytes) return add(path);
    add(path, fmt::format("larger than {} bytes (--max-bytes)", options_.max_bytes));
  }

  void follow(const fs::path& link) {
    std::error_code fault;
    const fs::path target = fs::canonical(on_disk(link), fault);
    if (fault == std::errc::too_many_symbolic_link_levels) return add(link, kLinkLoop);
    if (fault) return add(link, "a broken link: " + fault.message());
    if (lies_within(fs::canonical(on_disk(link).parent_path(), fault), target)) {
      return add(link, kLinkLoop);
    }
    const auto holds_target = [&](const fs::path& root) { return lies_within(target, root); };
    if (std::ranges::any_of(roots_, holds_target)) {
      return add(link, "a link to what has a name of its own in the scan");
    }
    if (!options_.follow_links) return add(link, "a link out of the tree (--follow-links)");
    roots_.insert(target);
    take(link);
  }

  const TreeWalk& options_;
  std::set<std::string> idle_;
  std::set<fs::path> roots_;  // real paths, under which everything is listed once
  uint32_t tree_ = 0;
  std::deque<fs::path> folders_, links_;
  std::map<fs::path, GitIgnore::Shared> git_patterns_;  // by folder
  std::vector<TreeFile> files_;
};

}  // namespace

TreeListing list_tree_files(const TreeWalk& walk) {
  return Walk(walk).list();
}

std::string read_tree_file(const fs::path& path, const std::string& encoding) {
  std::string source = read_file(path);
  if (encoding.empty()) return source;
  Decoded decoded = decode(source, encoding);
  if (!decoded.fault.empty()) throw InputError("{}", decoded.fault);
  return std::move(decoded.text);
}

FileDefinitions split_into_functions(std::string_view source, Language language,
                                     const TreeVisitor& visit) {
  if (source.substr(0, kBinaryProbeBytes).find('\0') != std::string_view::npos) {
    return {ParseStatus::unparsable, "binary, or UTF-16", {}};
  }
  return find_definitions(source, {.language = language, .max_source_bytes = source.size()}, visit);
}

}  // namespace magnet
