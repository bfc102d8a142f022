#pragma once

// For each layout that docs/data.md describes: whether a folder has it, and how to read it.

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "data/sources/corpus.h"

namespace magnet {

bool is_plain(const std::filesystem::path& source);
Corpus read_plain(const std::filesystem::path& source, const Selection& selection);

bool is_fa_ast(const std::filesystem::path& source);
Corpus read_fa_ast(const std::filesystem::path& source, const Selection& selection);

bool is_class_folders(const std::filesystem::path& source);
Corpus read_class_folders(const std::filesystem::path& source, const Selection& selection);

bool is_codexglue(const std::filesystem::path& source);
Corpus read_codexglue(const std::filesystem::path& source, const Selection& selection);

bool is_labelled_lines(const std::filesystem::path& source);
Corpus read_labelled_lines(const std::filesystem::path& source, const Selection& selection);

bool is_bigcloneeval(const std::filesystem::path& source);
Corpus read_bigcloneeval(const std::filesystem::path& source, const Selection& selection);

bool is_bcb_export(const std::filesystem::path& source);
Corpus read_bcb_export(const std::filesystem::path& source, const Selection& selection);

// Only on request, since any folder of code would match.
Corpus read_tree(const std::filesystem::path& source, const Selection& selection);

// What a folder holds, in natural order, without hidden files and the litter of archivers.
std::vector<std::filesystem::directory_entry> list_folder(const std::filesystem::path& folder);

// The usual splits, each with a way to spell it.
inline constexpr std::array<std::array<std::string_view, 2>, 6> kSplitSpellings = {
    {{"train", "train"},
     {"valid", "valid"},
     {"valid", "validation"},
     {"valid", "val"},
     {"valid", "dev"},
     {"test", "test"}}};

struct SplitFile {
  std::string name;
  std::filesystem::path path;
};

// The files of train, valid and test: the split's name, in any case, and one of `endings`.
std::vector<SplitFile> find_split_files(const std::filesystem::path& folder,
                                        const std::vector<std::string_view>& endings);

// Splits that take their pairs from those files.
std::vector<SourceSplit> listed_splits(const std::vector<SplitFile>& files);

inline const std::vector<std::string_view> kTableEndings = {".csv", ".tsv", ".txt"};

}  // namespace magnet
