#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace magnet {

// The patterns of git that hold in one folder. It reads the files itself, and needs no repository.
class GitIgnore : public std::enable_shared_from_this<GitIgnore> {
 public:
  using Shared = std::shared_ptr<const GitIgnore>;

  // With those of the folders above, if `tree` lies in a repository that does not ignore it.
  static Shared of_tree(const std::filesystem::path& tree);

  // Of a folder in this one.
  Shared enter(const std::string& name) const;

  // Of a file or folder in this one.
  bool ignores(const std::string& name, bool is_folder) const;

 private:
  struct Pattern {
    std::vector<std::string> parts;  // between slashes
    bool is_negated = false;
    bool needs_folder = false;
  };

  static Shared read(const std::filesystem::path& folder, Shared outer);
  void add_patterns(const std::filesystem::path& file);

  std::filesystem::path folder_;
  Shared outer_;
  std::vector<Pattern> patterns_;
};

}  // namespace magnet
