#pragma once

#include "graphs/own_names.h"

namespace magnet::java {

OwnNames find_own_names(const SyntaxNode& root);

}  // namespace magnet::java
