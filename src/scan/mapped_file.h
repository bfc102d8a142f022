#pragma once

#include <filesystem>
#include <string_view>

namespace magnet::scan {

// The bytes of a large file, without the cost of a copy.
class MappedFile {
 public:
  // Throws UnreadableFile.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace magnet::scan
