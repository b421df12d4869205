// The plug-in's own kernels. Only these are compiled as device code.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "weft/wire/kernel_view.h"
#include "weft/wire/operation.h"

namespace weft::gpu {

// Loads every kernel now: a lazy load at the first launch would wait for the program's running kernels.
cudaError_t load_kernels();

cudaError_t fill_own_view(const KernelView& view);

cudaError_t launch_atomic(const Atomic& request, void* word, std::uint64_t* fetched, cudaStream_t stream);
cudaError_t launch_barrier_all(cudaStream_t stream);

}  // namespace weft::gpu
