#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace magnet {

// Bytes that wait in a temporary file, and not in memory. The file is in no folder, so nothing is
// left however the process ends.
class Spool {
 public:
  Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  // For any thread.
  std::string read(uint64_t offset, size_t length) const;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::string folder_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace magnet
