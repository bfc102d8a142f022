#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/store/spool.h"
#include "graphs/clone_signature.h"

namespace magnet {

// The signatures by which clones are typed. They are as long as the code, so all but the first
// few megabytes wait on disk.
class SignatureStore {
 public:
  explicit SignatureStore(size_t memory_bytes = size_t{16} << 20) : memory_bytes_(memory_bytes) {}

  // In the order of the fragments. Null for one whose signature nobody will ask for.
  void add(const CloneSignature* signature);
  // For any thread.
  CloneSignature operator[](uint32_t fragment) const;

 private:
  size_t memory_bytes_;
  std::string first_;
  std::optional<Spool> rest_;
  std::vector<uint64_t> offsets_ = {0};  // through both
};

}  // namespace magnet
