#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "data/store/array_file.h"
#include "data/store/manifest.h"
#include "dist/communicator.h"

namespace magnet {

// The folder of a data set while it is written. There is no manifest in it meanwhile; receipts
// say what each finished file was made from, so that a later run can keep it. Only files that a
// receipt or an earlier manifest names are ever deleted.
class OutputFolder {
 public:
  // Collective. Leaves the folder untouched if it holds the sound result of the same `recipe`.
  OutputFolder(std::filesystem::path path, uint64_t recipe, Communicator& ranks);
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }
  bool is_up_to_date() const { return up_to_date_; }

  // An earlier run's file, if it is sound and was made from the same `recipe`. For any thread.
  std::optional<FileEntry> kept(const std::string& name, uint64_t recipe) const;
  // For any thread.
  FileEntry write(const std::string& name, uint64_t recipe, uint64_t count,
                  const ArrayImage& image) const;

  // For the first rank, when all have written their files.
  void finish(const Manifest& manifest) const;

 private:
  void claim(uint64_t recipe);
  void read_receipts();
  std::filesystem::path receipts() const { return path_ / kUnfinishedName; }

  class Lock;
  std::filesystem::path path_;
  std::unique_ptr<Lock> lock_;
  bool up_to_date_ = false;
  std::map<std::string, FileEntry> earlier_;
};

}  // namespace magnet
