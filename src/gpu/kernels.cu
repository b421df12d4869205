#define WEFT_UNLISTED_UNIT

#include "weft/gpu/kernels.h"

#include "weft/collectives/calls.h"
#include "weft/device/kernel_port.h"

namespace weft::gpu {
namespace {

template <class Word>
__global__ void atomic(Atomic request, void* word, std::uint64_t* fetched) {
  *fetched = platform::Device::atomic<Word>(request.op, static_cast<Word*>(word), request.operand, request.expected);
}

__global__ void barrier_all() {
  collectives::Calls<device::KernelPort, device::Thread>(device::KernelPort("shmemx_barrier_all_on_stream"))
      .barrier_all();
}

template <class... Kernels>
cudaError_t load(Kernels... kernels) {
  cudaFuncAttributes unused;
  (cudaFuncGetAttributes(&unused, kernels), ...);
  return cudaGetLastError();
}

}  // namespace

cudaError_t load_kernels() { return load(atomic<std::uint32_t>, atomic<std::uint64_t>, barrier_all); }

cudaError_t fill_own_view(const KernelView& view) { return static_cast<cudaError_t>(device::fill_view(&view)); }

cudaError_t launch_atomic(const Atomic& request, void* word, std::uint64_t* fetched, cudaStream_t stream) {
  if (request.width == 8) {
    atomic<std::uint64_t><<<1, 1, 0, stream>>>(request, word, fetched);
  } else {
    atomic<std::uint32_t><<<1, 1, 0, stream>>>(request, word, fetched);
  }
  return cudaGetLastError();
}

cudaError_t launch_barrier_all(cudaStream_t stream) {
  barrier_all<<<1, 1, 0, stream>>>();
  return cudaGetLastError();
}

}  // namespace weft::gpu
