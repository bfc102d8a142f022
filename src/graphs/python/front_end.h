#pragma once

#include "graphs/front_end.h"

namespace magnet::python {

const FrontEnd& front_end();

}  // namespace magnet::python
