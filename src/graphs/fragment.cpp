#include "graphs/fragment.h"
