#pragma once

#include <string_view>
#include <vector>

namespace magnet {

// What the whole program printed at build time, if the words ask for its version or for help.
// Otherwise nothing. cmake/StoreAnswers.cmake writes the definition.
std::string_view stored_answer(const std::vector<std::string_view>& words);

}  // namespace magnet
