// One of several files with kernels. Each copy is given its own NAME.
#include <shmem.h>

namespace {

__global__ void add_ranks(int* sum) { shmem_int_atomic_add(sum, shmem_my_pe() + shmem_n_pes(), 0); }

}  // namespace

extern "C" int NAME(int* sum) {
  add_ranks<<<1, 1>>>(sum);
  return cudaDeviceSynchronize();
}
