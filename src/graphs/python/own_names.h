#pragma once

#include "graphs/own_names.h"

namespace magnet::python {

OwnNames find_own_names(const SyntaxNode& root);

}  // namespace magnet::python
