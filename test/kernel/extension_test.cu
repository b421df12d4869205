// Grids, contexts, divergent threads and the 16-bit reals.
#include "kernel/support.cuh"

namespace weft::test {
namespace {

constexpr int kCount = 9000;

// Each thread writes what others send, and reads what others received: right only if the calls synchronise the grid.
__global__ void grid_round(int* box, int* staged, int* back, uint64_t* signal) {
  const unsigned threads = gridDim.x * gridDim.y * 30;
  const unsigned rank = (blockIdx.x + gridDim.x * blockIdx.y) * 30 + thread_in_block();
  for (unsigned i = rank; i < kCount; i += threads) staged[kCount - 1 - i] = shmem_my_pe() + kCount - 1 - i;
  shmemx_int_put_signal_grid(box, staged, kCount, signal, 1, SHMEM_SIGNAL_SET, next_in_kernel());
  shmemx_quiet_grid();
  shmem_signal_wait_until(signal, SHMEM_CMP_EQ, 1);
  shmemx_int_get_grid(staged, box, kCount, next_in_kernel());
  for (unsigned i = rank; i < kCount; i += threads) back[kCount - 1 - i] = staged[kCount - 1 - i];
}

TEST(Grid, TransfersSynchroniseAllBlocks) {
  const OnGpu<int> box(kCount);
  const OnGpu<int> staged(kCount);
  const OnGpu<int> back(kCount);
  const OnGpu<uint64_t> signal;
  void* pointers[] = {box.get(), staged.get(), back.get(), signal.get()};
  void* arguments[] = {&pointers[0], &pointers[1], &pointers[2], &pointers[3]};
  ASSERT_EQ(cudaLaunchCooperativeKernel((void*)grid_round, dim3(2, 2), dim3(5, 3, 2), arguments), cudaSuccess);
  finish_kernels();

  std::vector<int> expected(kCount);
  for (int i = 0; i < kCount; ++i) expected[i] = shmem_my_pe() + i;
  EXPECT_EQ(back.read(), expected);
}

// Neighbouring lanes make different calls, to different PEs, a different number of times.
__global__ void diverge(int* counts, long* slots) {
  const unsigned thread = thread_in_block();
  const int pe = static_cast<int>(thread) % shmem_n_pes();
  long* const slot = slots + shmem_my_pe() * 70 + thread;
  if (thread % 3 == 0) {
    for (unsigned i = 0; i <= thread % 4; ++i) shmem_int_atomic_inc(counts + thread, pe);
    shmem_long_p(slot, 1, pe);
  } else if (thread % 3 == 1) {
    const long value = shmem_long_g(slot, pe) + 1;
    shmem_long_put(slot, &value, 1, pe);
  } else {
    shmem_long_atomic_fetch_inc(slot, pe);
    return;
  }
  shmem_quiet();
}

TEST(Divergence, EachThreadMakesItsOwnCalls) {
  const OnGpu<int> counts(70);
  const OnGpu<long> slots(70 * shmem_n_pes());
  diverge<<<1, dim3(7, 5, 2)>>>(counts.get(), slots.get());
  finish_kernels();

  std::vector<int> expected_counts(70);
  std::vector<long> expected_slots(70 * shmem_n_pes());
  for (int thread = shmem_my_pe(); thread < 70; thread += shmem_n_pes()) {
    if (thread % 3 == 0) expected_counts[thread] = (thread % 4 + 1) * shmem_n_pes();
    for (int pe = 0; pe < shmem_n_pes(); ++pe) expected_slots[pe * 70 + thread] = 1;
  }
  EXPECT_EQ(counts.read(), expected_counts);
  EXPECT_EQ(slots.read(), expected_slots);
}

__global__ void use_context(shmem_ctx_t ctx, long* box, long* seen) {
  const int pe = next_in_kernel();
  shmem_ctx_long_p(ctx, box, 5, pe);
  shmem_ctx_fence(ctx);
  shmem_atomic_fetch_add_nbi(ctx, seen, box, 2, pe);
  shmem_ctx_quiet(ctx);
  shmem_ctx_long_put_nbi(ctx, box + 1, seen, 1, pe);
  shmem_ctx_pe_quiet(ctx, &pe, 1);
  seen[1] = shmem_g(ctx, box + 1, pe);
  shmem_ctx_quiet(SHMEM_CTX_INVALID);
}

TEST(KernelContext, IsCreatedOnTheHost) {
  const OnGpu<long> box(2);
  const OnGpu<long> seen(2);
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  ASSERT_EQ(shmem_ctx_create(0, &ctx), 0);
  use_context<<<1, 1>>>(ctx, box.get(), seen.get());
  finish_kernels();
  shmem_ctx_destroy(ctx);
  EXPECT_EQ(box.read(), (std::vector<long>{7, 5}));
  EXPECT_EQ(seen.read(), (std::vector<long>{5, 5}));
}

__global__ void add_reals(float* narrow, double* wide, __half* halves) {
  shmemx_float_atomic_add(narrow, 0.25F, 0);
  shmemx_double_atomic_fetch_add(wide, 0.5, 0);
  shmemx_half_atomic_add(halves + threadIdx.x % 2, __float2half(0.5F), 0);
}

TEST(Reals, AddAtomicallyFromKernelsAndTheHost) {
  const OnGpu<float> narrow;
  const OnGpu<double> wide;
  const OnGpu<__half> halves(2);
  add_reals<<<2, 10>>>(narrow.get(), wide.get(), halves.get());
  shmemx_float_atomic_add(narrow.get(), 1, 0);
  shmemx_half_atomic_add(halves.get(), __float2half(2), 0);
  shmem_quiet();
  finish_kernels();
  EXPECT_EQ(shmem_float_g(narrow.get(), 0), 6 * shmem_n_pes());
  EXPECT_EQ(shmem_double_g(wide.get(), 0), 10 * shmem_n_pes());
  EXPECT_EQ(__half2float(shmemx_half_g(halves.get(), 0)), 7 * shmem_n_pes());
  EXPECT_EQ(__half2float(shmemx_half_g(halves.get() + 1, 0)), 5 * shmem_n_pes());
}

__global__ void pass_on(__nv_bfloat16* box) {
  shmemx_bfloat16_put_warp(box + 2, box, 2, next_in_kernel());
  if (threadIdx.x == 0) box[5] = shmemx_bfloat16_atomic_swap(box + 4, box[1], next_in_kernel());
}

TEST(Reals, SixteenBitOnesMove) {
  const OnGpu<__nv_bfloat16> box(6);
  shmemx_bfloat16_p(box.get(), __float2bfloat16(1.5F), next_pe());
  shmemx_bfloat16_p_on_stream(box.get() + 1, __float2bfloat16(-3), next_pe(), nullptr);
  shmemx_bfloat16_atomic_set(box.get() + 4, __float2bfloat16(8), next_pe());
  shmem_quiet();
  finish_kernels();
  pass_on<<<1, 32>>>(box.get());
  finish_kernels();
  std::vector<float> values;
  for (const __nv_bfloat16 value : box.read()) values.push_back(__bfloat162float(value));
  EXPECT_EQ(values, (std::vector<float>{1.5, -3, 1.5, -3, -3, 8}));
}

}  // namespace
}  // namespace weft::test
