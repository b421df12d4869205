// platform::Device is the platform of this file's kernels, and WEFT_BACKEND the plug-in that serves them.
#pragma once

#if defined(__CUDACC__)
#include "weft/platform/cuda.h"
#else
#include "weft/platform/simt.h"
#endif
