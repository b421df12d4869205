// CUDA's qualifiers. Host and device code are one here, so most mean nothing.
#pragma once

#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define CUDART_CB

// The rewriter looks for these words after preprocessing, and gives them the same meaning. __noinline__ cannot be an
// attribute before then, as the standard library writes __attribute__((__noinline__)).
#ifndef SIMT_REWRITING
#define __device__
#define __global__
#define __shared__ thread_local
#define __noinline__
#endif
