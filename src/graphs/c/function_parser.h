#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "graphs/c/draft.h"
#include "graphs/c/outline.h"
#include "graphs/language.h"

namespace magnet::c {

// One subtree that is, or holds, a `function_definition` with the range's name and body. Where the
// grammar cannot read the head, it is shown a plainer one. Throws Oversized.
std::optional<Piece> parse_function(std::string_view source, Tokens& tokens,
                                    const FunctionRange& function, Language language,
                                    size_t max_nodes);

}  // namespace magnet::c
