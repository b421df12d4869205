#include "kernel/support.cuh"

namespace weft::test {
namespace {

constexpr int kRounds = 12;
constexpr int kWords = 300;

// Each round's data must be there when its signal is. The barrier keeps a PE from overwriting what another reads.
__global__ void signalled_rounds(int* box, int* staged, uint64_t* signal, int* wrong) {
  const int pe = next_in_kernel();
  for (int round = 1; round <= kRounds; ++round) {
    for (unsigned i = threadIdx.x; i < kWords; i += blockDim.x) staged[i] = round * kWords + static_cast<int>(i);
    __syncthreads();
    if (round % 3 == 0) {
      shmemx_int_put_signal_block(box, staged, kWords, signal, round, SHMEM_SIGNAL_SET, pe);
    } else if (round % 3 == 1 && threadIdx.x == 0) {
      shmem_int_put_signal_nbi(box, staged, kWords, signal, 1, SHMEM_SIGNAL_ADD, pe);
    } else if (threadIdx.x == 0) {
      shmem_int_put(box, staged, kWords, pe);
      shmem_fence();
      shmem_uint64_p(signal, round, pe);
    }
    if (shmem_signal_wait_until(signal, SHMEM_CMP_GE, round) != static_cast<uint64_t>(round)) atomicAdd(wrong, 1);
    for (unsigned i = threadIdx.x; i < kWords; i += blockDim.x) {
      if (box[i] != round * kWords + static_cast<int>(i)) atomicAdd(wrong, 1);
    }
    shmemx_barrier_all_block();
  }
}

TEST(KernelSync, SignalNeverPassesItsData) {
  const OnGpu<int> box(kWords);
  const OnGpu<int> staged(kWords);
  const OnGpu<uint64_t> signal;
  const OnGpu<int> wrong;
  signalled_rounds<<<1, 40>>>(box.get(), staged.get(), signal.get(), wrong.get());
  finish_kernels();
  EXPECT_EQ(wrong.read()[0], 0);
  EXPECT_EQ(signal.read()[0], static_cast<uint64_t>(kRounds));
}

// Thread 0 spins on what thread 1 of the previous PE has yet to send.
__global__ void wait_then_compare(short* word, int* answers) {
  if (threadIdx.x == 1) return shmem_short_p(word, -3, next_in_kernel());
  while (shmem_short_test(word, SHMEM_CMP_NE, 0) == 0) {
  }
  shmem_short_wait_until(word, SHMEM_CMP_LT, 0);
  for (int cmp = SHMEM_CMP_EQ; cmp <= SHMEM_CMP_GE; ++cmp) {
    for (int value = -4; value <= -2; ++value) *answers++ = shmem_short_test(word, cmp, static_cast<short>(value));
  }
}

TEST(KernelSync, WaitsAndComparesSignedValues) {
  const OnGpu<short> word;
  const OnGpu<int> answers(18);
  wait_then_compare<<<1, 2>>>(word.get(), answers.get());
  finish_kernels();
  EXPECT_EQ(answers.read(), (std::vector<int>{0, 1, 0, 1, 0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0}));
}

__global__ void wait_on_sets(int* flags, size_t* answers) {
  const int masked[3] = {1, 0, 0};
  const int wanted[3] = {0, 1, 2};
  size_t indices[3];
  shmem_int_atomic_set(flags + 2, 2, next_in_kernel());
  answers[0] = shmem_int_wait_until_any(flags, 3, masked, SHMEM_CMP_NE, 0);
  answers[1] = shmem_int_test_all_vector(flags, 3, nullptr, SHMEM_CMP_EQ, wanted);
  answers[2] = shmem_int_test_any(flags, 2, masked, SHMEM_CMP_NE, 0);
  shmem_sync_all();
  shmem_int_atomic_set(flags + 1, 1, next_in_kernel());
  shmem_int_wait_until_all_vector(flags, 3, nullptr, SHMEM_CMP_EQ, wanted);
  answers[3] = shmem_int_wait_until_some(flags, 3, indices, nullptr, SHMEM_CMP_GT, 0);
  answers[4] = indices[0] + indices[1];
}

TEST(KernelSync, WaitsOnSets) {
  const OnGpu<int> flags(3);
  const OnGpu<size_t> answers(5);
  wait_on_sets<<<1, 1>>>(flags.get(), answers.get());
  finish_kernels();
  EXPECT_EQ(answers.read(), (std::vector<size_t>{2, 0, SIZE_MAX, 2, 3}));
}

__global__ void add_to_everyone(int* count) {
  for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_int_atomic_inc(count, pe);
}

__global__ void record(const int* count, int* seen) {
  *seen = *count;
  shmem_barrier_all();
}

TEST(KernelSync, BarrierOnAStreamCompletesEarlierKernelsEverywhere) {
  const OnGpu<int> count;
  const OnGpu<int> seen(kRounds);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  std::vector<int> expected;
  for (int round = 0; round < kRounds; ++round) {
    add_to_everyone<<<2, 2, 0, stream>>>(count.get());
    shmemx_barrier_all_on_stream(stream);
    record<<<1, 1, 0, stream>>>(count.get(), seen.get() + round);
    expected.push_back(4 * shmem_n_pes() * (round + 1));
  }
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  EXPECT_EQ(seen.read(), expected);
}

}  // namespace
}  // namespace weft::test
