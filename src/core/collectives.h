// Collectives that the host starts. All members must use the same side, host or GPU, for one call.
#pragma once

#include "weft/collectives/request.h"

namespace weft::core {

// Whether a buffer is in the GPU heap.
bool is_for_gpu(const collectives::Request& request);

// On the calling thread, or as run_on_gpu does if the buffers are in the GPU heap.
void run_on_host(const collectives::Request& request);

// In a kernel on a stream of the library's own, and waits for it.
void run_on_gpu(const collectives::Request& request);

void run_on_stream(const collectives::Request& request, CUstream_st* stream);

const char* name_of(collectives::Pattern pattern);

}  // namespace weft::core
