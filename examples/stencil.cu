// Jacobi relaxation on a torus. Each PE owns a strip of rows, and its kernel exchanges the strip's edges with the
// neighbours, so the host only queues launches. The result must be that of one PE working alone, bit for bit.
//
//   oshc++ stencil.cu -o stencil && oshrun -n 4 ./stencil       # add --backend=cpu where there is no GPU
#include <shmem.h>
#include <shmemx.h>

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int kRows = 251;
constexpr int kColumns = 256;
constexpr int kSteps = 40;

// Where a PE's rows are in the whole grid. In memory they are rows 1 to `rows`, between two halo rows.
struct Strip {
  int first;
  int rows;
};

// For each halo, the last step whose row has arrived.
struct Arrivals {
  uint64_t top;
  uint64_t bottom;
};

__host__ __device__ Strip strip_of(int pe) {
  const int first = pe * kRows / shmem_n_pes();
  return {first, (pe + 1) * kRows / shmem_n_pes() - first};
}

__host__ __device__ float average(const float* above, const float* row, const float* below, int x) {
  return 0.25F * (above[x] + below[x] + row[(x + kColumns - 1) % kColumns] + row[(x + 1) % kColumns]);
}

// One step, with a block for each row. Blocks wait only for the step before, so any number of them may be resident.
// A neighbour signals after it has read its halo, so its signal also says that the halo may be overwritten.
__global__ void relax(float* next, const float* now, Arrivals* arrived, int step) {
  const int up = (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes();
  const int down = (shmem_my_pe() + 1) % shmem_n_pes();
  const bool top = blockIdx.x == 0;
  const bool bottom = blockIdx.x == gridDim.x - 1;

  if (top && threadIdx.x == 0) shmem_signal_wait_until(&arrived->top, SHMEM_CMP_GE, step - 1);
  if (bottom && threadIdx.x == 0) shmem_signal_wait_until(&arrived->bottom, SHMEM_CMP_GE, step - 1);
  __syncthreads();

  const float* row = now + (blockIdx.x + 1) * kColumns;
  float* result = next + (blockIdx.x + 1) * kColumns;
  for (int x = threadIdx.x; x < kColumns; x += blockDim.x) result[x] = average(row - kColumns, row, row + kColumns, x);

  float* halo_of_up = next + (strip_of(up).rows + 1) * kColumns;
  if (top) shmemx_float_put_signal_block(halo_of_up, result, kColumns, &arrived->bottom, step, SHMEM_SIGNAL_SET, up);
  if (bottom) shmemx_float_put_signal_block(next, result, kColumns, &arrived->top, step, SHMEM_SIGNAL_SET, down);
}

// A strip and its halos before the first step.
std::vector<float> start_of(Strip strip) {
  std::vector<float> cells;
  for (int y = strip.first - 1; y <= strip.first + strip.rows; ++y) {
    for (int x = 0; x < kColumns; ++x) cells.push_back(static_cast<float>((y + kRows) % kRows * (x + 3) % 97));
  }
  return cells;
}

// This PE's rows after all steps.
std::vector<float> solve_together(Strip mine) {
  // Symmetric blocks have one size on all PEs: that of the tallest strip.
  const size_t bytes = (kRows / shmem_n_pes() + 3) * kColumns * sizeof(float);
  auto* now = static_cast<float*>(shmemx_device_malloc(bytes));
  auto* next = static_cast<float*>(shmemx_device_malloc(bytes));
  auto* arrived = static_cast<Arrivals*>(shmemx_device_calloc(1, sizeof(Arrivals)));

  std::vector<float> cells = start_of(mine);
  cudaMemcpy(now, cells.data(), cells.size() * sizeof(float), cudaMemcpyHostToDevice);
  for (int step = 1; step <= kSteps; ++step) {
    relax<<<mine.rows, 64>>>(next, now, arrived, step);
    std::swap(now, next);
  }
  cells.resize(mine.rows * kColumns);
  cudaMemcpy(cells.data(), now + kColumns, cells.size() * sizeof(float), cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    std::fprintf(stderr, "stencil: PE %d: %s\n", shmem_my_pe(), cudaGetErrorString(error));
    shmem_global_exit(1);
  }

  shmem_free(arrived);
  shmem_free(next);
  shmem_free(now);
  return cells;
}

// The whole grid after all steps, with no help from another PE.
std::vector<float> solve_alone() {
  const std::vector<float> start = start_of({0, kRows});
  std::vector<float> now(start.begin() + kColumns, start.end() - kColumns);
  std::vector<float> next(now.size());
  const auto row = [&](int y) { return &now[(y + kRows) % kRows * kColumns]; };
  for (int step = 1; step <= kSteps; ++step) {
    for (int y = 0; y < kRows; ++y) {
      for (int x = 0; x < kColumns; ++x) next[y * kColumns + x] = average(row(y - 1), row(y), row(y + 1), x);
    }
    now.swap(next);
  }
  return now;
}

int wrong_strips = 0;  // symmetric, as every global variable is

int main() {
  shmem_init();
  if (shmem_n_pes() > kRows) {
    std::fprintf(stderr, "stencil: %d PEs cannot share %d rows\n", shmem_n_pes(), kRows);
    shmem_global_exit(2);
  }

  const Strip mine = strip_of(shmem_my_pe());
  const std::vector<float> cells = solve_together(mine);
  const std::vector<float> expected = solve_alone();
  if (!std::equal(cells.begin(), cells.end(), &expected[mine.first * kColumns])) shmem_int_atomic_inc(&wrong_strips, 0);
  shmem_barrier_all();

  if (shmem_my_pe() == 0) {
    std::printf("stencil: %d x %d cells, %d steps, %d PEs: %s a one-PE run\n", kRows, kColumns, kSteps, shmem_n_pes(),
                wrong_strips == 0 ? "matches" : "DIFFERS FROM");
  }
  shmem_finalize();
  return wrong_strips == 0 ? 0 : 1;
}
