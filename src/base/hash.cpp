#include "base/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/program_files.h"

namespace magnet {

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t hash_of_program() {
  // The two programs of one build must agree.
  static const uint64_t hash = [] {
    const std::filesystem::path whole = whole_program_beside_this();
    return hash_bytes(read_file(exists(whole) ? whole : "/proc/self/exe"));
  }();
  return hash;
}

std::string to_hex(uint64_t hash) {
  return fmt::format("{:016x}", hash);
}

}  // namespace magnet
