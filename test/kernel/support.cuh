// What the suites with kernels share.
#pragma once

#include <gtest/gtest.h>

#include "support/spmd.h"

namespace weft::test {

template <class T>
struct OnGpu : Symmetric<T> {
  explicit OnGpu(std::size_t count = 1) : Symmetric<T>(count, Memory::gpu_heap) {}
};

// Returns when every PE's kernels have ended and their puts have arrived.
inline void finish_kernels() {
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  shmemx_barrier_all_on_stream(nullptr);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

__device__ inline int next_in_kernel() { return (shmem_my_pe() + 1) % shmem_n_pes(); }

__device__ inline unsigned thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

}  // namespace weft::test
