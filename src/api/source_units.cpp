#include "api/source_units.h"

#include <algorithm>
#include <set>

#include "api/few_warnings.h"
#include "base/error.h"
#include "base/parallel_for.h"
#include "base/printable.h"
#include "base/progress.h"
#include "data/sources/source_tree.h"
#include "dist/activity.h"
#include "graphs/front_end.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

struct UnitFile {
  fs::path path;
  bool is_named = false;
  std::string fault = {};  // why it is passed over, if it is
  SourceUnits units = {};
  std::vector<std::string> warnings = {};
};

std::vector<UnitFile> list_unit_files(const UnitSelection& selection) {
  std::vector<UnitFile> files;
  std::set<fs::path> listed;
  const auto add = [&](UnitFile file) {
    std::error_code fault;
    const fs::path real = fs::canonical(file.path, fault);
    if (fault || !file.fault.empty() || listed.insert(real).second)
      files.push_back(std::move(file));
  };
  for (const fs::path& path : selection.paths) {
    if (!is_directory(path)) {
      add({path, /*is_named=*/true});
      continue;
    }
    const TreeListing listing = list_tree_files({.trees = {path},
                                                 .excludes = selection.excludes,
                                                 .follow_links = selection.follow_links,
                                                 .follow_gitignore = !selection.read_all});
    size_t ignored = 0;
    for (const TreeFile& file : listing.files) {
      if (file.is_ignored) {
        ++ignored;
      } else {
        add({path / file.path, /*is_named=*/false, file.fault});
      }
    }
    if (ignored == 0) continue;
    log_info("git ignores {} file(s) or folder(s) in {}, which --read-all includes", ignored,
             path.string());
  }
  return files;
}

uint32_t count_lines(std::string_view code) {
  return std::ranges::count(code, '\n') + (code.ends_with('\n') ? 0 : 1);
}

void cut_into_units(UnitFile& file, const UnitSelection& selection) {
  const std::string name = printable(file.path.string());
  const size_t most_bytes = GraphOptions().max_source_bytes;
  std::error_code absent;
  if (const auto bytes = file_size(file.path, absent); !absent && bytes > most_bytes)
    throw InputError("{} is oversized: more than {} bytes", name, most_bytes);
  SourceFileText source = read_source_file(file.path, selection.source);
  if (!source.warning.empty()) file.warnings.push_back(source.warning);
  if (selection.whole_files) {
    file.units.places.push_back({file.path.filename(), 1, count_lines(source.code)});
    file.units.snippets.push_back({name, std::move(source.code), source.language, file.path});
    return;
  }
  const FrontEnd& language = front_end(source.language);
  if (!language.has_source())
    throw InputError("{} is {}, which needs --whole-files", name, language.title);
  FileDefinitions functions = split_into_functions(source.code, source.language);
  if (!has_graphs(functions.status))
    throw InputError("{} cannot be read as {}: {}", name, language.title, functions.reason);
  for (const LostFunction& lost : functions.lost)
    file.warnings.push_back(fmt::format("{}:{}: a function could not be read", name, lost.line));
  for (Definition& function : functions.found) {
    if (function.signature.tokens.size() < selection.min_tokens) continue;
    file.units.places.push_back({function.name, function.start, function.end});
    file.units.snippets.push_back({fmt::format("the function at {}:{}", name, function.start),
                                   std::move(function.code), source.language, file.path});
  }
}

}  // namespace

SourceUnits gather_units(const UnitSelection& selection, size_t threads) {
  std::vector<UnitFile> files = list_unit_files(selection);
  Progress progress("files", files.size());
  parallel_for(files.size(), threads, [&](size_t i) {
    UnitFile& file = files[i];
    try {
      if (!file.fault.empty())
        throw InputError("{}: {}", printable(file.path.string()), file.fault);
      cut_into_units(file, selection);
    } catch (const InputError& fault) {
      if (file.is_named) throw;
      file.warnings.push_back(fmt::format("passed over: {}", fault.what()));
    }
    note_progress();
    progress.advance();
  });
  SourceUnits units;
  FewWarnings warnings;
  for (UnitFile& file : files) {
    for (const std::string& warning : file.warnings) warnings.add(warning);
    std::ranges::move(file.units.snippets, std::back_inserter(units.snippets));
    std::ranges::move(file.units.places, std::back_inserter(units.places));
  }
  warnings.sum_up("files or functions were passed over, or may be misread");
  return units;
}

}  // namespace magnet
