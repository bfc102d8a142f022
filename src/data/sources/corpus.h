#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graphs/language.h"

namespace magnet {

struct SourceFragment {
  std::string id;
  std::string class_name;  // empty if unknown
  // Returns the code, or at least `max_bytes` of it. For any thread.
  std::function<std::string(size_t max_bytes)> read;
  std::optional<Language> language = std::nullopt;  // if its file's ending tells
  std::string folder = {};                          // of its file, if it has one
  std::string name = {};  // of its function, if it was cut out of a source tree
};

// The fragments of a source, numbered as they are added. Their text stays on disk.
class FragmentTable {
 public:
  // Returns false, and adds nothing, if the id is taken. Throws InputError if it would break a
  // table.
  bool add(SourceFragment fragment);

  // By id, or by a path with either slash that ends in the id and perhaps in a file's ending.
  std::optional<uint32_t> find(std::string_view name) const;
  std::optional<uint32_t> find_id(std::string_view id) const;

  uint32_t size() const { return fragments_.size(); }
  const SourceFragment& operator[](uint32_t number) const { return fragments_[number]; }
  void set_class(uint32_t number, std::string_view name) { fragments_[number].class_name = name; }
  void set_language(uint32_t number, Language language) { fragments_[number].language = language; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::vector<SourceFragment> fragments_;
  std::unordered_map<std::string, uint32_t, Hash, std::equal_to<>> numbers_;
};

struct PairFile {
  std::filesystem::path path;
  // For a table without labels, whose rows are all of one kind.
  std::optional<bool> all_clones = std::nullopt;
  bool without_internal = false;  // leaves out the rows whose column INTERNAL is true
};

// Lists its pairs in `files`, or else has those of its `members` that have classes.
struct SourceSplit {
  std::string name;
  std::vector<PairFile> files = {};
  std::vector<uint32_t> members = {};
  std::vector<std::string> classes = {};  // if the source divides by class
  // Whether its pairs are by default a small sample, of which half are clones.
  bool is_sampled = false;
};

// The name of the one split of a source that comes undivided.
inline constexpr std::string_view kUndividedSplit = "all";

// What a layout holds.
struct Corpus {
  std::string layout;
  FragmentTable fragments;
  std::vector<SourceSplit> splits;
  std::vector<SourceSplit> added_splits = {};  // which are never divided anew
  bool is_json = false;                        // and so in UTF-8
  // Its fragments are functions without their files: in UTF-8 already, and not fit to compile.
  bool is_cut_out = false;
};

struct TreeOptions {
  std::vector<std::string> excludes = {};
  bool follow_links = false;
  size_t min_tokens = 50;  // as in a scan

  bool operator==(const TreeOptions&) const = default;
};

// Which of a layout's files and rows are wanted.
struct Selection {
  // Where files have endings of its family, those of other languages are passed over.
  std::optional<Language> language = std::nullopt;
  bool include_internal = false;  // of BigCloneEval's clones
  std::vector<Language> languages =
      {};                    // the files of any other are passed over, unless it is empty
  bool has_classes = false;  // the user has said that the folders are classes
  // The rest is for the layout `tree`, whose files are parsed to find its fragments.
  TreeOptions tree = {};
  std::string encoding = {};
  size_t max_bytes = SIZE_MAX;
  size_t threads = 1;

  bool wants(const std::filesystem::path& file) const;
};

std::vector<std::string> layout_names();

// Knows the layout from the files present, unless `layout` names it.
Corpus read_corpus(const std::filesystem::path& source, const std::string& layout,
                   const Selection& selection);

// The language of the fragments that have none of their own: the family that is most common in a
// sample of all fragments.
Language guess_language(const FragmentTable& fragments, const std::string& encoding);

}  // namespace magnet
