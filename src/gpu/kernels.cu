#define WEFT_UNLISTED_UNIT

#include "weft/gpu/kernels.h"

#include "weft/collectives/calls.h"
#include "weft/device/kernel_port.h"
#include "weft/gpu/own_unit.h"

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

WEFT_OWN_UNIT(atomic<Word<2>>, atomic<Word<4>>, atomic<Word<8>>, barrier_all);

}  // namespace

cudaError_t launch_atomic(const Atomic& request, void* word, std::uint64_t* fetched, cudaStream_t stream) {
  if (request.width == 2) atomic<Word<2>><<<1, 1, 0, stream>>>(request, word, fetched);
  if (request.width == 4) atomic<Word<4>><<<1, 1, 0, stream>>>(request, word, fetched);
  if (request.width == 8) atomic<Word<8>><<<1, 1, 0, stream>>>(request, word, fetched);
  return cudaGetLastError();
}

cudaError_t launch_barrier_all(cudaStream_t stream) {
  barrier_all<<<1, 1, 0, stream>>>();
  return cudaGetLastError();
}

}  // namespace weft::gpu
