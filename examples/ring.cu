// Each PE's kernel writes its number into the memory of the next PE.
//
//   oshc++ ring.cu -o ring && oshrun -n 4 ./ring       # add --backend=cpu where there is no GPU
#include <shmem.h>
#include <shmemx.h>

#include <cstdio>

__global__ void shift(int* box) { shmem_int_p(box, shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes()); }

int main() {
  shmem_init();
  const int me = shmem_my_pe();
  const int previous = (me + shmem_n_pes() - 1) % shmem_n_pes();
  int* box = static_cast<int*>(shmemx_device_malloc(sizeof(int)));

  shift<<<1, 1>>>(box);
  shmemx_barrier_all_on_stream(nullptr);

  int received = -1;
  cudaMemcpy(&received, box, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("PE %d received %d\n", me, received);

  shmem_free(box);
  shmem_finalize();
  return received == previous ? 0 : 1;
}
