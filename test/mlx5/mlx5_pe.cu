// One PE of the jobs that try what only mlx5 does. Its arguments name the scenes, and PE 0 prints "<scene> ok" after
// each.
#include <shmem.h>
#include <shmemx.h>

#include <cstdio>
#include <cstring>
#include <vector>

#define REQUIRE(condition) ((condition) ? void() : fail(#condition, __LINE__))

namespace {

__host__ __device__ void fail(const char* condition, int line) {
  printf("PE %d, line %d: not %s\n", shmem_my_pe(), line, condition);
  shmem_global_exit(1);
}

__host__ __device__ int next_pe() { return (shmem_my_pe() + 1) % shmem_n_pes(); }
__device__ int thread_rank() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int thread_count() { return gridDim.x * blockDim.x; }

template <class T>
T* gpu_array(size_t count) {
  return static_cast<T*>(shmemx_device_calloc(count, sizeof(T)));
}

template <class T>
std::vector<T> own_copy(const T* array, size_t count) {
  std::vector<T> copy(count);
  shmem_getmem(copy.data(), array, count * sizeof(T), shmem_my_pe());
  return copy;
}

// The host's quiet must cover what the kernels have left in their queues.
void finish_kernels() {
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  shmem_barrier_all();
}

__global__ void put_each(int* words, int count) {
  for (int i = thread_rank(); i < count; i += thread_count()) shmem_int_p(&words[i], i + 1, next_pe());
}

// One queue's indices wrap.
void laps() {
  constexpr int kWords = 66'000;
  int* const words = gpu_array<int>(kWords);
  if (shmem_my_pe() == 0) put_each<<<2, 32>>>(words, kWords);
  finish_kernels();
  const std::vector<int> got = own_copy(words, kWords);
  for (int i = 0; shmem_my_pe() == 1 && i < kWords; ++i) REQUIRE(got[i] == i + 1);
}

__global__ void put_and_get_back(char* there, char* here, size_t bytes) {
  shmem_putmem(there, here, bytes, next_pe());
  shmem_quiet();
  shmem_getmem(here + bytes, there, bytes, next_pe());
}

// Soft-RoCE takes 8 MiB in one request.
void large() {
  constexpr size_t kBytes = (8 << 20) + 1001;
  char* const here = gpu_array<char>(2 * kBytes);
  char* const there = gpu_array<char>(kBytes);
  std::vector<char> data(kBytes);
  for (size_t i = 0; i < kBytes; i += 250) data[i] = static_cast<char>(i % 251);
  if (shmem_my_pe() == 0) {
    shmem_putmem(here, data.data(), kBytes, 0);
    put_and_get_back<<<1, 1>>>(there, here, kBytes);
  }
  finish_kernels();
  if (shmem_my_pe() == 0) REQUIRE(own_copy(here + kBytes, kBytes) == data);
}

__global__ void use_context(shmem_ctx_t context, long* word) {
  shmem_ctx_long_atomic_add(context, word, 1, next_pe());
  shmem_ctx_quiet(context);
}

// More of them than there are queues.
void contexts() {
  std::vector<shmem_ctx_t> contexts(70);
  long* const word = gpu_array<long>(1);
  for (shmem_ctx_t& context : contexts) {
    REQUIRE(shmem_ctx_create(0, &context) == 0);
    if (shmem_my_pe() == 0) use_context<<<1, 2>>>(context, word);
  }
  finish_kernels();
  REQUIRE(shmem_long_g(word, 1) == 2 * static_cast<long>(contexts.size()));
  for (shmem_ctx_t context : contexts) shmem_ctx_destroy(context);
}

// Each lane has a bit, and requests of one block and of two share the queue.
__global__ void flip_bits(uint64_t* word) {
  const uint64_t bit = uint64_t{1} << (32 * shmem_my_pe() + threadIdx.x) % 64;
  REQUIRE((shmem_uint64_atomic_fetch_or(word, bit, 0) & bit) == 0);
  if (threadIdx.x % 2 == 0)
    shmem_uint64_atomic_and(word, ~bit, 0);
  else
    shmem_uint64_atomic_xor(word, bit, 0);
  shmem_fence();
  REQUIRE((shmem_uint64_atomic_fetch(word, 0) & bit) == 0);
  shmem_uint64_atomic_or(word, bit, 0);
}

void masks() {
  uint64_t* const word = gpu_array<uint64_t>(1);
  if (shmem_my_pe() < 2) flip_bits<<<1, 32>>>(word);
  finish_kernels();
  REQUIRE(shmem_uint64_g(word, 0) == ~uint64_t{0});
}

__global__ void put_then_signal(char* box, uint64_t* arrived) {
  const char text[] = "data";
  shmem_putmem_signal(box, text, sizeof text, arrived, 1, SHMEM_SIGNAL_SET, next_pe());
  shmem_signal_wait_until(arrived, SHMEM_CMP_EQ, 1);
  REQUIRE(box[3] == 'a');
}

void signal() {
  put_then_signal<<<1, 1>>>(gpu_array<char>(8), gpu_array<uint64_t>(1));
  finish_kernels();
}

}  // namespace

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*play)();
  } scenes[] = {{"laps", laps}, {"large", large}, {"contexts", contexts}, {"masks", masks}, {"signal", signal}};
  shmem_init();
  for (int i = 1; i < count; ++i) {
    for (const auto& scene : scenes) {
      if (std::strcmp(scene.name, arguments[i]) != 0) continue;
      scene.play();
      shmem_barrier_all();
      if (shmem_my_pe() == 0) std::printf("%s ok\n", scene.name);
    }
  }
  shmem_finalize();
}
