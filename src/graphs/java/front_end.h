#pragma once

#include "graphs/front_end.h"

namespace magnet::java {

const FrontEnd& front_end();

}  // namespace magnet::java
