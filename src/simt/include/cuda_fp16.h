// IEEE half precision.
#pragma once

#include "simt/small_float.h"

SIMT_SMALL_FLOAT(__half, half, 10)

using half = __half;
using half2 = __half2;
