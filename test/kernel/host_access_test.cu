// The host's calls on GPU memory, and the GPU heap itself.
#include <thread>

#include "kernel/support.cuh"

namespace weft::test {
namespace {

constexpr std::size_t kCount = 5000;

TEST(HostOnGpu, TransfersBetweenAllKindsOfMemory) {
  const OnGpu<int> first(kCount);
  const Symmetric<int> second(kCount);
  const OnGpu<int> third(kCount);
  int* plain = nullptr;
  ASSERT_EQ(cudaMalloc(&plain, kCount * sizeof(int)), cudaSuccess);

  const std::vector<int> mine = pattern<int>(kCount, shmem_my_pe());
  shmem_int_put(first.get(), mine.data(), kCount, next_pe());
  shmem_barrier_all();
  shmem_int_put_nbi(second.get(), first.get(), kCount, previous_pe());
  shmem_barrier_all();
  shmem_int_get(plain, second.get(), kCount, next_pe());
  shmem_int_put(third.get(), plain, kCount, next_pe());
  shmem_barrier_all();

  EXPECT_EQ(second.read(), mine);
  EXPECT_EQ(third.read(), mine);
  EXPECT_EQ(cudaFree(plain), cudaSuccess);
}

TEST(HostOnGpu, SeesWhatCudasOwnSynchronousCallsWrote) {
  constexpr std::size_t kBytes = 1 << 20;
  const OnGpu<char> box(2 * kBytes);
  for (char round = 1; round < 10; ++round) {
    ASSERT_EQ(cudaMemset(box.get(), round, kBytes), cudaSuccess);
    ASSERT_EQ(cudaMemcpy(box.get() + kBytes, box.get(), kBytes, cudaMemcpyDeviceToDevice), cudaSuccess);
    EXPECT_EQ(shmem_char_g(box.get() + 2 * kBytes - 1, shmem_my_pe()), round);
  }
}

TEST(HostOnGpu, AnyThreadUsesThePesGpuForStreamCalls) {
  const OnGpu<int> box;
  std::thread([&] { shmemx_int_p_on_stream(box.get(), 3, next_pe(), nullptr); }).join();
  finish_kernels();
  EXPECT_EQ(box.read()[0], 3);
}

TEST(HostOnGpu, Strides) {
  const OnGpu<short> box(12);
  const std::vector<short> values{1, 2, 3, 4, 5, 6};
  shmem_short_ibput(box.get(), values.data(), 4, 2, 2, 3, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(box.read(), (std::vector<short>{1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0}));
  std::vector<short> back(3);
  shmem_short_iget(back.data(), box.get() + 9, 1, -4, 3, next_pe());
  EXPECT_EQ(back, (std::vector<short>{6, 4, 2}));
}

TEST(HostOnGpu, Atomics) {
  const OnGpu<long> words(2);
  shmem_long_p(words.get(), 3, next_pe());
  shmem_quiet();
  EXPECT_EQ(shmem_long_atomic_compare_swap(words.get(), 3, -8, next_pe()), 3);
  shmem_long_atomic_fetch_add_nbi(words.get() + 1, words.get(), 10, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(words.read(), (std::vector<long>{2, -8}));
}

__global__ void echo(long* box, uint64_t* signals) {
  shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);
  const long doubled = 2 * box[0];
  shmem_long_put_signal(box + 1, &doubled, 1, signals + 1, 1, SHMEM_SIGNAL_ADD, next_in_kernel());
}

TEST(HostOnGpu, TalksToARunningKernel) {
  const OnGpu<long> box(2);
  const OnGpu<uint64_t> signals(2);
  echo<<<1, 1>>>(box.get(), signals.get());
  const long value = 21;
  shmem_long_put_signal(box.get(), &value, 1, signals.get(), 1, SHMEM_SIGNAL_SET, next_pe());
  shmem_uint64_wait_until(signals.get() + 1, SHMEM_CMP_EQ, 1);
  EXPECT_EQ(box.read()[1], 42);
  finish_kernels();
}

__global__ void mark(char* byte) { shmem_char_p(byte, static_cast<char>(1 + shmem_my_pe()), next_in_kernel()); }

TEST(GpuHeap, GrowsAndShrinksUnderLiveBlocks) {
  const OnGpu<char> early;
  for (int round = 0; round < 2; ++round) {
    constexpr std::size_t kLarge = 300 << 20;
    char* const large = static_cast<char*>(shmemx_device_malloc(kLarge));
    ASSERT_NE(large, nullptr);
    mark<<<1, 1>>>(large + kLarge - 1);
    finish_kernels();
    EXPECT_EQ(shmem_char_g(large + kLarge - 1, shmem_my_pe()), 1 + previous_pe());
    shmem_free(large);
    EXPECT_EQ(shmem_addr_accessible(large + kLarge - 1, 0), 0);
  }
  mark<<<1, 1>>>(early.get());
  finish_kernels();
  EXPECT_EQ(early.read()[0], 1 + previous_pe());
}

TEST(GpuHeap, AlignsClearsAndResizes) {
  void* const aligned = shmemx_device_align(1 << 22, 100);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(aligned) % (1 << 22), 0U);
  shmem_free(aligned);
  EXPECT_EQ(shmemx_device_malloc(0), nullptr);

  OnGpu<int>(100).write(pattern<int>(100, 0));
  EXPECT_EQ(OnGpu<int>(100).read(), std::vector<int>(100));

  int* block = static_cast<int*>(shmemx_device_malloc(sizeof(int)));
  const OnGpu<int> in_the_way;
  shmem_int_p(block, 77, next_pe());
  block = static_cast<int*>(shmem_realloc(block, 3 << 20));
  EXPECT_EQ(shmem_int_g(block, next_pe()), 77);
  shmem_free(block);
}

}  // namespace
}  // namespace weft::test
