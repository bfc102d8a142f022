#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace magnet {

// Says nothing about the content: the permissions or the file system may be at fault.
class UnreadableFile : public InputError {
 public:
  using InputError::InputError;
};

// Throws UnreadableFile, or InputError for a folder.
std::string read_file(const std::filesystem::path& path);

// Throws InputError unless `file` is empty, or can be written without harm to those `in_use`. For
// finding that out before work that can take hours.
void require_place_for(const std::filesystem::path& file,
                       const std::vector<std::filesystem::path>& in_use);

// Returns errno, or zero.
int flush_to_disk(const std::filesystem::path& path);

// Where write_atomically builds `path`. A killed process may leave it behind.
std::filesystem::path partial_path(const std::filesystem::path& path);

// Flushes the finished file `temporary` to disk and renames it to `path`.
void publish_file(const std::filesystem::path& temporary, const std::filesystem::path& path);

// After a crash or a full disk, `path` holds either all of its old content or all of the new.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write);
void write_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace magnet
