// Turns the results of CUDA's two APIs into exceptions.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <string_view>

#include "weft/base/error.h"

namespace weft::gpu {

inline void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  cuGetErrorString(result, &cause);
  throw Error("cannot {}: {}", action, cause != nullptr ? cause : "unknown CUDA error");
}

inline void check(cudaError_t result, std::string_view action) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  throw Error("cannot {}: {}", action, cudaGetErrorString(result));
}

}  // namespace weft::gpu
