#pragma once

#include "graphs/front_end.h"

namespace magnet::c {

const FrontEnd& c_front_end();
const FrontEnd& cpp_front_end();

}  // namespace magnet::c
