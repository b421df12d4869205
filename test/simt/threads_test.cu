// CUDA's execution model. Valid CUDA, with only what CUDA promises or every GPU does.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <memory>

#include "support.cuh"

namespace cg = cooperative_groups;

namespace {

constexpr unsigned all_lanes = ~0U;

__device__ __forceinline__ unsigned rank() { return cg::this_thread_block().thread_rank(); }
__device__ __noinline__ unsigned lane() { return rank() % warpSize; }

__global__ void __launch_bounds__(256) count_visits(int* out) { ++out[cg::this_grid().thread_rank()]; }

TEST(Threads, EachRunsOnceInThreeDimensionsWithMoreBlocksThanAreResident) {
  const Buffer<int> out(11 * 7 * 3 * 5 * 3 * 7);
  count_visits<<<dim3(11, 7, 3), dim3(5, 3, 7)>>>(out.get());
  out.expect_each([](unsigned) { return 1; });
}

__global__ void rotate_shared(unsigned* out, unsigned rounds) {
  __shared__ unsigned first;
  extern __shared__ unsigned ring[];
  if (threadIdx.x == 0) first = blockIdx.x * blockDim.x;
  __syncthreads();
  unsigned value = first + threadIdx.x;
  for (unsigned round = 0; round < rounds; ++round) {
    ring[threadIdx.x] = value;
    __syncthreads();
    value = ring[(threadIdx.x + 1) % blockDim.x];
    __syncthreads();
  }
  out[first + threadIdx.x] = value;
}

TEST(Threads, BarriersOrderSharedMemoryThatIsPrivateToTheBlock) {
  for (const unsigned threads : {1, 33, 1024}) {
    const Buffer<unsigned> out(40 * threads);
    rotate_shared<<<40, threads, threads * sizeof(unsigned)>>>(out.get(), 5);
    out.expect_each([&](unsigned i) { return i - i % threads + (i + 5) % threads; });
  }
}

__global__ void vote_after_exits(int* out, bool early_ones_exit) {
  if ((threadIdx.x < 32) == early_ones_exit) return;
  const int count = __syncthreads_count(threadIdx.x % 4 == 0);
  const int votes = __syncthreads_and(1) + 2 * __syncthreads_and(threadIdx.x % 32) +
                    4 * __syncthreads_or(threadIdx.x % 32 == 7) + 8 * __syncthreads_or(0);
  out[threadIdx.x % 32] = 100 * count + votes;
}

TEST(Threads, BarriersVoteAndDoNotWaitForExitedThreads) {
  for (const bool early_ones_exit : {false, true}) {
    const Buffer<int> out(32);
    vote_after_exits<<<1, 64>>>(out.get(), early_ones_exit);
    out.expect_each([](unsigned) { return 805; });
  }
}

__global__ void shuffle(long long* out) {
  const long long own = (1LL << 40) + rank();
  long long* row = out + 5 * rank();
  row[0] = __shfl_sync(all_lanes, own, 3) - (1LL << 40);
  row[1] = __shfl_up_sync(all_lanes, rank(), 2, 8);
  row[2] = __shfl_down_sync(all_lanes, static_cast<double>(rank()), 3, 16);
  row[3] = __shfl_xor_sync(all_lanes, static_cast<float>(rank()), 5);
  row[4] = __shfl_sync(all_lanes, rank(), 9, 4);
}

TEST(Warps, ShufflesFollowLinearRanksAndWidths) {
  const Buffer<long long> out(5 * 64);
  shuffle<<<1, dim3(4, 4, 4)>>>(out.get());
  out.expect_each([](unsigned i) {
    const unsigned r = i / 5;
    const unsigned row[] = {r / 32 * 32 + 3, r % 8 < 2 ? r : r - 2, r % 16 > 12 ? r : r + 3, r ^ 5, r / 4 * 4 + 1};
    return row[i % 5];
  });
}

__global__ void diverge(unsigned* out) {
  const unsigned side = lane() % 2 == 0 ? 0x55555555 : 0xaaaaaaaa;
  unsigned sum = lane();
  if (lane() % 2 == 0) {
    for (int bit = 2; bit < warpSize; bit *= 2) sum += __shfl_xor_sync(side, sum, bit);
  } else {
    sum = __shfl_sync(side, sum, 31);
  }
  __syncwarp();
  out[rank()] = sum + __shfl_xor_sync(all_lanes, sum, 1) * 1000;
}

TEST(Warps, DivergentSidesMeetApartAndThenTogether) {
  const Buffer<unsigned> out(64);
  diverge<<<1, 64>>>(out.get());
  out.expect_each([](unsigned i) { return i % 2 == 0 ? 31240 : 240031; });
}

__global__ void vote_in_partial_warp(unsigned* out) {
  if (rank() < 32 || lane() == 6) return;  // the last lane to run is the one that exits
  out[3 * lane()] = __ballot_sync(all_lanes, lane() % 2);
  out[3 * lane() + 1] = __match_any_sync(all_lanes, 1ULL * (lane() % 3) << 32);
  out[3 * lane() + 2] = __all_sync(all_lanes, lane() < 6) + 2 * __any_sync(all_lanes, lane() > 5);
}

TEST(Warps, VotesLeaveOutLanesThatExitedOrNeverWere) {
  const Buffer<unsigned> out(3 * 6);
  vote_in_partial_warp<<<1, 39>>>(out.get());
  out.expect_each([](unsigned i) { return i % 3 == 0 ? 0b101010 : i % 3 == 1 ? 0b1001 << i / 3 % 3 : 1; });
}

// One atomic for all the lanes that come together.
__global__ void take_tickets(unsigned* counter, unsigned* holders, unsigned* masks) {
  if (lane() % 3 == 0) return;
  const unsigned together = __activemask();
  const int leader = __ffs(together) - 1;
  unsigned first = 0;
  if (static_cast<int>(lane()) == leader) first = atomicAdd(counter, __popc(together));
  atomicAdd(&holders[__shfl_sync(together, first, leader) + __popc(together & ((1U << lane()) - 1))], 1);
  masks[rank() / warpSize] = together;
}

TEST(Warps, ActiveMaskHoldsTheLanesOnOnePath) {
  const Buffer<unsigned> counter(1), holders(21 + 5), masks(2);
  take_tickets<<<1, 40>>>(counter.get(), holders.get(), masks.get());
  holders.expect_each([](unsigned) { return 1; });
  EXPECT_EQ(masks.read(), (std::vector<unsigned>{0xb6db6db6, 0xb6}));
}

__global__ void use_groups(unsigned* out) {
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
  unsigned sum = rank();
  for (unsigned delta = tile.size() / 2; delta > 0; delta /= 2) sum += tile.shfl_down(sum, delta);
  out[2 * rank()] = tile.shfl(sum, 0) + 1000 * tile.meta_group_rank() + 100000 * tile.ballot(tile.thread_rank() == 2);
  if (rank() % 4 == 1) {
    const cg::coalesced_group some = cg::coalesced_threads();
    out[2 * rank() + 1] = some.shfl(rank(), 1) + 100 * some.thread_rank();
  }
}

TEST(Groups, TilesAndCoalescedLanesRankTheirMembers) {
  const Buffer<unsigned> out(2 * 64);
  use_groups<<<1, 64>>>(out.get());
  out.expect_each([](unsigned i) {
    const unsigned r = i / 2;
    if (i % 2 == 0) return 28 + 1064 * (r / 8) + 400000;
    return r % 4 == 1 ? r / 32 * 32 + 5 + 100 * (r % 32 / 4) : 0;
  });
}

__global__ void rotate_grid(unsigned* ring, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  unsigned value = grid.thread_rank();
  for (int round = 0; round < rounds; ++round) {
    ring[grid.thread_rank()] = value;
    grid.sync();
    value = ring[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
  }
  ring[grid.thread_rank()] = value;
}

TEST(Groups, TheLargestResidentGridSynchronisesAndOneMoreBlockIsRefused) {
  int per_multiprocessor = 0;
  int multiprocessors = 0;
  EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, rotate_grid, 40, 0));
  EXPECT_OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const unsigned blocks = per_multiprocessor * multiprocessors;
  const Buffer<unsigned> out(blocks * 40);
  unsigned* ring = out.get();
  int rounds = 3;
  void* arguments[] = {&ring, &rounds};
  expect_error(cudaLaunchCooperativeKernel(rotate_grid, blocks + 1, 40, arguments), cudaErrorCooperativeLaunchTooLarge);
  EXPECT_OK(cudaLaunchCooperativeKernel(rotate_grid, blocks, 40, arguments));
  out.expect_each([&](unsigned i) { return (i + 3 * 40) % (blocks * 40); });
}

enum class Spin { sleep, atomic, fence, bare, do_while };

// The last thread of the grid goes first, so each waits for one that starts after it.
__global__ void take_turns(unsigned* turn, Spin spin) {
  const unsigned own = cg::this_grid().size() - 1 - cg::this_grid().thread_rank();
  const volatile unsigned* seen = turn;
  while (spin == Spin::sleep && *seen != own) __nanosleep(20);
  while (spin == Spin::fence && *seen != own) __threadfence();
  for (; spin == Spin::atomic && atomicAdd(turn, 0) != own;) {
  }
  while (spin == Spin::bare && *seen != own) {
  }
  unsigned now = 0;
  do {
    now = *seen;
  } while (now != own);
  atomicAdd(turn, 1);
}

TEST(Threads, SpinningLetsTheAwaitedThreadRun) {
  for (const Spin spin : {Spin::sleep, Spin::atomic, Spin::fence, Spin::bare, Spin::do_while}) {
    const Buffer<unsigned> turn(1);
    take_turns<<<3, 40>>>(turn.get(), spin);
    EXPECT_EQ(turn.read()[0], 120U);
  }
}

struct Totals {
  int sum, least, difference;
  unsigned ring, bits;
  unsigned long long most;
  double real;
  __half small;
  __nv_bfloat16 brain;
};

__global__ void accumulate(Totals* totals) {
  const unsigned own = cg::this_grid().thread_rank();
  atomicAdd(&totals->sum, own);
  atomicMin(&totals->least, -static_cast<int>(own));
  atomicSub(&totals->difference, 2);
  atomicInc(&totals->ring, 99);
  atomicOr(&totals->bits, 1U << own % 8);
  atomicMax(&totals->most, 1ULL * own << 32);
  atomicAdd_system(&totals->real, 0.5);
  atomicAdd(&totals->small, __float2half(1));
  atomicAdd(&totals->brain, __float2bfloat16(1));
}

TEST(Threads, AtomicsAreAtomicAcrossBlocks) {
  const Buffer<Totals> out(1);
  accumulate<<<64, 64>>>(out.get());
  const Totals totals = out.read()[0];
  EXPECT_EQ(totals.sum, 4096 * 4095 / 2);
  EXPECT_EQ(totals.least, -4095);
  EXPECT_EQ(totals.difference, -8192);
  EXPECT_EQ(totals.ring, 96U);
  EXPECT_EQ(totals.bits, 0xffU);
  EXPECT_EQ(totals.most, 4095ULL << 32);
  EXPECT_EQ(totals.real, 2048);
  // From here on, adding 1 is a tie that rounds back to even.
  EXPECT_EQ(__half2float(totals.small), 2048);
  EXPECT_EQ(__bfloat162float(totals.brain), 256);
}

__device__ int device_variable;

__global__ void classify(unsigned* out) {
  __shared__ int fixed;
  extern __shared__ unsigned ring[];
  int local = 0;
  const void* pointers[] = {out, &device_variable, &fixed, ring, &local};
  for (const void* pointer : pointers) *out++ = __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isLocal(pointer);
}

TEST(Threads, PointersKnowTheirSpace) {
  const Buffer<unsigned> out(5);
  classify<<<1, 1, 4>>>(out.get());
  EXPECT_EQ(out.read(), (std::vector<unsigned>{1, 1, 2, 2, 4}));
}

TEST(SmallFloats, EveryValueSurvivesAFloatAndTiesRoundToEven) {
  static_assert(sizeof(__half) == 2 && sizeof(__nv_bfloat16) == 2);
  for (unsigned bits = 0; bits < 0x7c00; ++bits) {
    const float value = __half2float(__ushort_as_half(bits));
    const float next = bits == 0x7bff ? 65536 : __half2float(__ushort_as_half(bits + 1));
    ASSERT_EQ(__half_as_ushort(__float2half(-value)), bits | 0x8000);
    ASSERT_EQ(__half_as_ushort(__float2half((value + next) / 2)), bits + bits % 2);
  }
  for (unsigned bits = 0; bits < 0x7f80; ++bits) {
    const auto as_float = [](unsigned word) {
      float value = 0;
      memcpy(&value, &word, sizeof(value));
      return value;
    };
    ASSERT_EQ(__bfloat162float(__ushort_as_bfloat16(bits)), as_float(bits << 16));
    ASSERT_EQ(__bfloat16_as_ushort(__float2bfloat16(as_float(bits << 16 | 0x8000))), bits + bits % 2);
  }
  EXPECT_EQ(__half_as_ushort(__float2half(1.5F) * __float2half(-2)), 0xc200);
  EXPECT_EQ(__half_as_ushort(__float2half(INFINITY)), 0x7c00);
  EXPECT_TRUE(__hisnan(__float2half(NAN)));
}

}  // namespace
