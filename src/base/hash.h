#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace magnet {

// XXH3, 64 bits. Stored files depend on these values. Chain calls through `seed`.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

// Of the running program's file. Results that are kept for reuse hold it, since another build may
// compute other ones.
uint64_t hash_of_program();

// Sixteen lower-case hexadecimal digits.
std::string to_hex(uint64_t hash);

}  // namespace magnet
