#pragma once

#include <hip/hip_bfloat16.h>

// A type of its own, as shmem.h has named it.
struct __nv_bfloat16 : hip_bfloat16 {
  using hip_bfloat16::hip_bfloat16;
};

__host__ __device__ inline __nv_bfloat16 __float2bfloat16(float value) { return __nv_bfloat16(value); }
__host__ __device__ inline float __bfloat162float(__nv_bfloat16 value) { return static_cast<float>(value); }
