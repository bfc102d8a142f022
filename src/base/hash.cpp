#include "base/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "base/files.h"

namespace magnet {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t hash_of_program() {
  static const uint64_t hash = hash_bytes(read_file("/proc/self/exe"));
  return hash;
}

std::string to_hex(uint64_t hash) {
  return fmt::format("{:016x}", hash);
}

}  // namespace magnet
