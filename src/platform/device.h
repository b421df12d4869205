// platform::Device is the platform of this file's kernels, and WEFT_BACKEND the plug-in that serves them.
#pragma once

#if defined(__CUDACC__)
#include "weft/platform/cuda.h"
#elif defined(__HIPCC__)
#include "weft/platform/hip.h"
#else
#include "weft/platform/simt.h"
#endif
