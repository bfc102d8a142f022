#pragma once

#include "graphs/own_names.h"

namespace magnet::c {

OwnNames find_own_names(const SyntaxNode& root);

}  // namespace magnet::c
