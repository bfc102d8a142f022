#include "data/sources/git_ignore.h"

#include <fnmatch.h>

#include <ranges>
#include <string_view>
#include <utility>

#include "base/files.h"
#include "base/log.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

bool is_repository(const std::filesystem::path& folder) {
  std::error_code unknown;
  return std::filesystem::exists(folder / ".git", unknown);
}

// `**` stands for any number of folders, and at the end for all that lies within one.
bool parts_match(const std::vector<std::string>& parts, const std::vector<std::string>& names) {
  std::vector<bool> fits(names.size() + 1);  // whether the parts so far match so many names
  fits[0] = true;
  for (const std::string& part : parts) {
    std::vector<bool> next(fits.size());
    for (size_t count = 0; count < fits.size(); ++count) {
      if (part != "**") {
        next[count] = count > 0 && fits[count - 1] &&
                      ::fnmatch(part.c_str(), names[count - 1].c_str(), 0) == 0;
      } else {
        next[count] = (fits[count] && &part != &parts.back()) ||
                      (count > 0 && (fits[count - 1] || next[count - 1]));
      }
    }
    fits = std::move(next);
  }
  return fits.back();
}

}  // namespace

GitIgnore::Shared GitIgnore::of_tree(const std::filesystem::path& tree) {
  const std::filesystem::path real = std::filesystem::canonical(tree);
  std::filesystem::path top = real;
  while (!is_repository(top) && top.has_relative_path()) top = top.parent_path();
  if (top == real || !is_repository(top)) return read(real, nullptr);
  Shared rules = read(top, nullptr);
  for (const std::filesystem::path& name : real.lexically_relative(top)) {
    if (rules->ignores(name, /*is_folder=*/true)) return read(real, nullptr);
    rules = rules->enter(name);
  }
  return rules;
}

GitIgnore::Shared GitIgnore::enter(const std::string& name) const {
  return read(folder_ / name, shared_from_this());
}

GitIgnore::Shared GitIgnore::read(const std::filesystem::path& folder, Shared outer) {
  auto rules = std::make_shared<GitIgnore>();
  rules->folder_ = folder;
  if (is_repository(folder)) {
    rules->add_patterns(folder / ".git/info/exclude");
  } else {
    rules->outer_ = std::move(outer);
  }
  rules->add_patterns(folder / ".gitignore");
  return rules;
}

void GitIgnore::add_patterns(const std::filesystem::path& file) try {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent)) return;
  std::string text = read_file(file);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  for (std::string_view line : split_lines(text)) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
    if (line.starts_with('#')) continue;
    Pattern pattern{{}, line.starts_with('!'), line.ends_with('/')};
    if (pattern.is_negated) line.remove_prefix(1);
    if (pattern.needs_folder) line.remove_suffix(1);
    if (line.empty()) continue;
    if (line.find('/') == std::string_view::npos) pattern.parts.emplace_back("**");
    if (line == "**") line = "*";
    if (line.starts_with('/')) line.remove_prefix(1);
    for (const auto part : std::views::split(line, '/')) {
      pattern.parts.emplace_back(part.begin(), part.end());
    }
    patterns_.push_back(std::move(pattern));
  }
} catch (const InputError& fault) {
  log_warning("its patterns are not followed: {}", fault.what());
}

// The last pattern of the nearest file decides.
bool GitIgnore::ignores(const std::string& name, bool is_folder) const {
  std::vector<std::string> names = {name};
  for (const GitIgnore* rules = this; rules != nullptr; rules = rules->outer_.get()) {
    for (const Pattern& pattern : rules->patterns_ | std::views::reverse) {
      if ((is_folder || !pattern.needs_folder) && parts_match(pattern.parts, names)) {
        return !pattern.is_negated;
      }
    }
    names.insert(names.begin(), rules->folder_.filename());
  }
  return false;
}

}  // namespace magnet
