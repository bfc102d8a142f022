#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace magnet {

// The first eight words and numbers of a token, in lower case: parseHTTPHeader2 gives parse, http,
// header and 2. A token with neither, such as an operator, is its own only piece.
std::vector<std::string> split_sub_tokens(std::string_view token);

}  // namespace magnet
