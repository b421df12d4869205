// What the CPU backend charges for CUDA's execution model. Run it on one core (taskset -c 0) for costs in CPU time.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

namespace {

constexpr int blocks = 512;
constexpr int rounds = 16;
constexpr int most_threads = 1024;

__global__ void trivial(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

__global__ void barriers(int* /*out*/) {
  for (int round = 0; round < rounds; ++round) __syncthreads();
}

__global__ void shuffles(int* out) {
  int value = 1;
  for (int round = 0; round < rounds; ++round) value = __shfl_xor_sync(~0U, value, 1);
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "simt_cost: %s\n", cudaGetErrorString(error));
  std::exit(EXIT_FAILURE);
}

// The median time from a launch to the end of the wait for it.
double nanoseconds(void (*kernel)(int*), int grid, int threads, int* out) {
  std::array<double, 9> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    kernel<<<grid, threads>>>(out);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main() {
  int* out = nullptr;
  check(cudaMalloc(&out, sizeof(int) * blocks * most_threads));
  std::printf("ns per thread, %d blocks, launch included\n%8s %10s %14s %10s\n", blocks, "threads", "trivial",
              "__syncthreads", "shuffle");
  for (const int threads : {32, 256, most_threads}) {
    const auto per_thread = [&](void (*kernel)(int*)) {
      return nanoseconds(kernel, blocks, threads, out) / blocks / threads;
    };
    std::printf("%8d %10.1f %14.1f %10.1f\n", threads, per_thread(trivial), per_thread(barriers) / rounds,
                per_thread(shuffles) / rounds);
  }
  std::printf("launch of one thread and wait: %.1f us\n", nanoseconds(trivial, 1, 1, out) / 1000);
  check(cudaFree(out));
}
