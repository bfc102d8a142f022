// The layouts that are exports of BigCloneEval's database.

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "data/sources/layouts.h"
#include "data/sources/table_reader.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_table(const fs::path& source, std::string_view name) {
  for (const fs::directory_entry& entry : list_folder(source)) {
    if (lower_case(entry.path().filename().native()) == name) return entry.path();
  }
  return std::nullopt;
}

// Reads which functions the rows of a table of pairs name, and under which functionality.
class FunctionPairs : public TableReader {
 public:
  explicit FunctionPairs(const fs::path& path)
      : TableReader(path, {{{"FUNCTION_ID_ONE"}},
                           {{"FUNCTION_ID_TWO"}},
                           {{"FUNCTIONALITY_ID_ONE", "FUNCTIONALITY_ID"}, false},
                           {{"FUNCTIONALITY_ID_TWO", "FUNCTIONALITY_ID"}, false},
                           {{"INTERNAL"}, false}}) {
    require_header();
  }
  std::string id(size_t side) const { return std::string((*this)[side]); }
  std::string functionality(size_t side) const { return std::string((*this)[2 + side]); }
  bool is_internal() const { return flag(4); }
};

// IJaDataset keeps a file at TYPE/NAME, in the reduced version below a folder a functionality.
class IjaTree {
 public:
  explicit IjaTree(const fs::path& source) { search(source, 0); }

  bool empty() const { return folders_.empty(); }

  std::optional<fs::path> find(std::string_view type, std::string_view name) const {
    const auto [first, last] = folders_.equal_range(type);
    for (auto folder = first; folder != last; ++folder) {
      fs::path file = folder->second / fs::path(name).filename();
      if (fs::is_regular_file(file)) return file;
    }
    return std::nullopt;
  }

 private:
  void search(const fs::path& folder, int depth) {
    constexpr int kMaxDepth = 3;  // ijadataset/bcb_reduced/4/selected
    for (const fs::directory_entry& entry : list_folder(folder)) {
      if (!entry.is_directory()) continue;
      const std::string name = entry.path().filename();
      if (name == "default" || name == "selected" || name == "sample") {
        folders_.emplace(name, entry);
      } else if (depth < kMaxDepth) {
        search(entry, depth + 1);
      }
    }
  }

  std::multimap<std::string, fs::path, std::less<>> folders_;
};

std::string read_lines(const fs::path& path, uint64_t first, uint64_t last, size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read {:?}", path.string());
  std::string code;
  std::string line;
  for (uint64_t number = 1; number <= last && code.size() < max_bytes; ++number) {
    if (!read_line(file, line, max_bytes)) {
      throw InputError(
          "{:?} ends before line {}, where FUNCTIONS ends a function: use the IJaDataset that "
          "belongs to the database, or remove that row and pass --skip-unknown",
          path.string(), last);
    }
    if (number >= first) code.append(line).push_back('\n');
  }
  return code;
}

uint64_t line_number(const TableReader& table, size_t column) {
  const double value = table.number(column);
  if (!(value >= 1 && value <= UINT32_MAX) || value != std::floor(value)) {
    table.fail(fmt::format("{} is not a line number", excerpt(table[column])));
  }
  return static_cast<uint64_t>(value);
}

}  // namespace

bool is_bigcloneeval(const fs::path& source) {
  return find_table(source, "functions.csv").has_value();
}

Corpus read_bigcloneeval(const fs::path& source, const Selection& selection) {
  const auto functions = find_table(source, "functions.csv");
  const auto clones = find_table(source, "clones.csv");
  const IjaTree tree(source);
  if (!functions || !clones || tree.empty()) {
    throw InputError(
        "{} needs FUNCTIONS.csv, CLONES.csv and the IJaDataset folder, and may have "
        "FALSE_POSITIVES.csv: docs/data.md has the commands that export them",
        source.string());
  }
  std::vector<PairFile> files = {{*clones, true, !selection.include_internal}};
  if (const auto others = find_table(source, "false_positives.csv"))
    files.push_back({*others, false});

  // FUNCTIONS has millions of rows, of which the pairs name few.
  std::unordered_map<std::string, std::string> functionality_of;
  uint64_t internal = 0;
  for (const PairFile& file : files) {
    for (FunctionPairs rows(file.path); rows.next();) {
      if (file.without_internal && rows.is_internal()) {
        ++internal;
        continue;
      }
      for (const size_t side : {0, 1}) {
        functionality_of.try_emplace(rows.id(side), rows.functionality(side));
      }
    }
  }
  if (internal > 0) {
    log_info("leaving out {} internal clones, as BigCloneEval does; --include-internal keeps them",
             internal);
  }

  Corpus corpus;
  enum : uint8_t { kId, kType, kName, kStart, kEnd };
  TableReader table(*functions, {{{"ID"}}, {{"TYPE"}}, {{"NAME"}}, {{"STARTLINE"}}, {{"ENDLINE"}}});
  table.require_header();
  std::vector<std::string> missing;
  while (table.next()) {
    const auto wanted = functionality_of.find(std::string(table[kId]));
    if (wanted == functionality_of.end()) continue;
    const uint64_t first = line_number(table, kStart);
    const uint64_t last = line_number(table, kEnd);
    if (last < first) table.fail("ENDLINE is before STARTLINE");
    const auto file = tree.find(table[kType], table[kName]);
    if (!file) {
      missing.push_back(fmt::format("{}/{}", table[kType], table[kName]));
      continue;
    }
    const auto read = [path = file->native(), first, last](size_t max_bytes) {
      return read_lines(path, first, last, max_bytes);
    };
    if (!corpus.fragments.add({wanted->first, wanted->second, read})) {
      table.fail(fmt::format("an earlier row has the id {}", excerpt(table[kId])));
    }
  }
  if (!missing.empty()) {
    log_warning("the IJaDataset folder lacks the files of {} functions, such as {}", missing.size(),
                excerpt(missing.front()));
  }
  if (corpus.fragments.size() == 0) {
    throw InputError("no pair of {} names a function that has a row in {} and a file in IJaDataset",
                     clones->string(), functions->string());
  }
  corpus.splits.push_back({std::string(kUndividedSplit), std::move(files)});
  return corpus;
}

bool is_bcb_export(const fs::path& source) {
  return fs::is_directory(source / "ref") && fs::is_directory(source / "raw");
}

Corpus read_bcb_export(const fs::path& source, const Selection& /*selection*/) {
  Corpus corpus;
  std::vector<PairFile> files;
  for (const bool clones : {true, false}) {
    const fs::path references = source / (clones ? "ref" : "ref_neg");
    if (!clones && !fs::exists(references)) continue;
    for (const fs::directory_entry& entry : list_folder(references)) {
      if (entry.path().extension() != ".csv") continue;
      const fs::path raw = source / (clones ? "raw" : "raw_neg") / entry.path().filename();
      TableReader code(raw, {{{"FUNCTION_ONE"}}, {{"FUNCTION_TWO"}}});
      code.require_header();
      for (FunctionPairs rows(entry); rows.next();) {
        if (!code.next()) rows.fail(fmt::format("{} has no row for this pair", raw.string()));
        for (const size_t side : {0, 1}) {
          // Each function is held once, however many rows repeat it.
          corpus.fragments.add({rows.id(side), rows.functionality(side),
                                [text = std::string(code[side])](size_t) { return text; }});
        }
      }
      if (code.next()) code.fail(fmt::format("{} has no row for this pair", entry.path().string()));
      files.push_back({entry, clones});
    }
  }
  corpus.splits.push_back({"test", std::move(files)});
  return corpus;
}

}  // namespace magnet
