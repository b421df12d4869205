// bfloat16: the upper half of a float.
#pragma once

#include "simt/small_float.h"

SIMT_SMALL_FLOAT(__nv_bfloat16, bfloat16, 7)

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
