#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace magnet {

// BigCloneEval's bands. Shards store these numbers.
enum class CloneType : uint8_t { t1, t2, vst3, st3, mt3, t4, none = 255 };
inline constexpr std::array<std::string_view, 6> kCloneTypeNames = {"T1",  "T2",  "VST3",
                                                                    "ST3", "MT3", "T4"};

constexpr std::string_view name_of(CloneType type) {
  return kCloneTypeNames.at(static_cast<size_t>(type));
}

}  // namespace magnet
