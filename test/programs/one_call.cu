// Kernels that make one call each, for reading what they compile to.
#include <shmemx.h>

extern "C" {

__global__ void scalar_put(long* dest, long value, int pe) { shmem_long_p(dest, value, pe); }

__global__ void fetch_add(long* dest, long* old, int pe) { *old = shmem_long_atomic_fetch_add(dest, 1, pe); }

__global__ void signal_then_wait(float* dest, const float* source, size_t count, uint64_t* signal, int pe) {
  shmem_float_put_signal(dest, source, count, signal, 1, SHMEM_SIGNAL_SET, pe);
  shmem_signal_wait_until(signal, SHMEM_CMP_GE, 1);
}

__global__ void block_put_then_quiet(char* dest, const char* source, size_t bytes, int pe) {
  shmemx_putmem_block(dest, source, bytes, pe);
  shmem_quiet();
}

__global__ void block_get(char* dest, const char* source, size_t bytes, int pe) {
  shmemx_getmem_block(dest, source, bytes, pe);
}

__global__ void block_barrier() { shmemx_barrier_all_block(); }

__global__ void block_sum(shmem_team_t team, float* dest, const float* source, size_t count) {
  shmemx_float_sum_reduce_block(team, dest, source, count);
}

__global__ void fence_then_add(int* dest, uint64_t* signal, int pe) {
  shmem_int_p(dest, 1, pe);
  shmem_fence();
  shmem_signal_add(signal, 1, pe);
}
}
