// Launching a kernel whose blocks wait for each other, or for other PEs. It is compiled into the program, as only the
// CUDA runtime that registered a kernel can launch it.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

// Sets `gridsize` to the most blocks that can be resident together. Returns 0, or a cudaError_t.
static inline int shmemx_collective_launch_query_gridsize(const void* func, dim3 blockDims, void** /*args*/,
                                                          size_t sharedMem, int* gridsize) {
  int device = 0;
  int multiprocessors = 0;
  int blocks_each = 0;
  const auto threads = static_cast<int>(blockDims.x * blockDims.y * blockDims.z);
  cudaError_t error = cudaGetDevice(&device);
  if (error == cudaSuccess) error = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  if (error == cudaSuccess)
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, func, threads, sharedMem);
  *gridsize = multiprocessors * blocks_each;
  return error;
}

// A grid of 0 blocks stands for the largest. Returns 0, or a cudaError_t.
static inline int shmemx_collective_launch(const void* func, dim3 gridDims, dim3 blockDims, void** args,
                                           size_t sharedMem, cudaStream_t stream) {
  int most = 0;
  if (const int error = shmemx_collective_launch_query_gridsize(func, blockDims, args, sharedMem, &most)) return error;
  const unsigned long long blocks = 1ULL * gridDims.x * gridDims.y * gridDims.z;
  if (most == 0 || blocks > static_cast<unsigned>(most)) {
    std::fprintf(stderr, "weft: shmemx_collective_launch: %llu blocks cannot be resident together; the most is %d\n",
                 blocks, most);
    return cudaErrorCooperativeLaunchTooLarge;
  }
  return cudaLaunchCooperativeKernel(func, blocks == 0 ? dim3(most) : gridDims, blockDims, args, sharedMem, stream);
}
