// The kernel that runs a collective for the host or on a stream.
#pragma once

#include <cuda_runtime.h>

#include "weft/collectives/request.h"

namespace weft::gpu {

// `bytes` is about what each PE moves.
cudaError_t launch_collective(const collectives::Request& request, std::size_t bytes, int multiprocessors,
                              cudaStream_t stream);

}  // namespace weft::gpu
