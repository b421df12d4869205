// Starts a loop on the host, on a stream or in a kernel, and reads the times that it leaves. Built for each backend.
#pragma once

#include <cuda_runtime.h>

#include "operation.h"

namespace weft::perftest {

// Where a loop marks the start of each sample, and its own end: stamps in nanoseconds, or events on a stream.
struct Clock {
  std::int64_t* stamps;
  cudaEvent_t* events;
  cudaStream_t stream;
};

using Loop = void (*)(Clock clock, Plan plan);

// Each returns the nanoseconds that the samples took.
std::vector<double> time_on_host(Loop loop, const Plan& plan);
std::vector<double> time_on_stream(Loop loop, const Plan& plan);
std::vector<double> time_kernel(Loop kernel, const Plan& plan);

}  // namespace weft::perftest
