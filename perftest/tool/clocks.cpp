#include "clocks.h"

#include <memory>
#include <stdexcept>
#include <string>

namespace weft::perftest {
namespace {

void check(cudaError_t error, const char* action) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("cannot ") + action + ": " + cudaGetErrorString(error));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

std::vector<double> differences(const std::vector<std::int64_t>& stamps) {
  std::vector<double> times(stamps.size() - 1);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = static_cast<double>(stamps[i + 1] - stamps[i]);
  return times;
}

}  // namespace

std::vector<double> time_on_host(Loop loop, const Plan& plan) {
  std::vector<std::int64_t> stamps(plan.samples + 1);
  loop({stamps.data(), nullptr, nullptr}, plan);
  return differences(stamps);
}

std::vector<double> time_on_stream(Loop loop, const Plan& plan) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  const Owned<cudaStream_t> owned_stream(stream, cudaStreamDestroy);
  std::vector<cudaEvent_t> events(plan.samples + 1);
  std::vector<Owned<cudaEvent_t>> owned_events;
  for (cudaEvent_t& event : events) {
    check(cudaEventCreate(&event), "make an event");
    owned_events.emplace_back(event, cudaEventDestroy);
  }

  loop({nullptr, events.data(), stream}, plan);
  check(cudaGetLastError(), "queue work on a stream");
  check(cudaStreamSynchronize(stream), "finish a stream's work");

  std::vector<double> times(plan.samples);
  for (int i = 0; i < plan.samples; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events[i], events[i + 1]), "read an event");
    times[i] = milliseconds * 1e6;
  }
  return times;
}

std::vector<double> time_kernel(Loop kernel, const Plan& plan) {
  std::vector<std::int64_t> stamps(plan.samples + 1);
  const std::size_t bytes = stamps.size() * sizeof(std::int64_t);
  void* written = nullptr;
  check(cudaMalloc(&written, bytes), "allocate GPU memory");
  const Owned<void*> owned(written, cudaFree);

  Clock clock{static_cast<std::int64_t*>(written), nullptr, nullptr};
  Plan copy = plan;
  void* arguments[] = {&clock, &copy};
  check(cudaLaunchCooperativeKernel(kernel, plan.blocks, plan.threads, arguments), "launch a kernel of that -c and -t");
  check(cudaMemcpy(stamps.data(), written, bytes, cudaMemcpyDeviceToHost), "finish a kernel");
  return differences(stamps);
}

Backend backend() {
#if defined(SIMT_BACKEND)
  return {false, 2, warpSize, warpSize, "cpu"};
#else
  int device = 0;
  int multiprocessors = 0;
  check(cudaGetDevice(&device), "find the GPU");
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device), "query the GPU");
  int lanes = 0;
  check(cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, device), "query the GPU");
#if defined(WEFT_HIP_BACKEND)
  return {true, multiprocessors, 1024, lanes, "hip"};
#else
  return {true, multiprocessors, 1024, lanes, "cuda"};
#endif
#endif
}

}  // namespace weft::perftest
