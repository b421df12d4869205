#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/spmd.h"

namespace weft::test {
namespace {

template <class T>
struct TypedCalls {
  void (*p)(T*, T, int);
  T (*g)(const T*, int);
  void (*put)(T*, const T*, size_t, int);
  void (*get)(T*, const T*, size_t, int);
  void (*put_nbi)(T*, const T*, size_t, int);
  void (*get_nbi)(T*, const T*, size_t, int);
};

// Through pointers, so these are the library's functions and not the inline ones.
template <class T>
void check_typed(const TypedCalls<T>& calls) {
  const Symmetric<T> box(6);
  const std::vector<T> mine = pattern<T>(5, shmem_my_pe());
  calls.p(box.get(), mine[0], next_pe());
  calls.put(box.get() + 1, &mine[1], 2, next_pe());
  calls.put_nbi(box.get() + 3, &mine[3], 2, next_pe());
  shmem_barrier_all();
  EXPECT_TRUE(std::equal(box.get(), box.get() + 5, pattern<T>(5, previous_pe()).begin()) && box.get()[5] == 0);

  std::vector<T> back(5);
  back[0] = calls.g(box.get(), next_pe());
  calls.get(&back[1], box.get() + 1, 2, next_pe());
  calls.get_nbi(&back[3], box.get() + 3, 2, next_pe());
  shmem_quiet();
  EXPECT_TRUE(back == mine);
}

TEST(Transfer, EveryStandardType) {
#define CHECK(P, N, T) check_typed<T>({P##N##_p, P##N##_g, P##N##_put, P##N##_get, P##N##_put_nbi, P##N##_get_nbi});
  WEFT_RMA_TYPES(CHECK, shmem)
#undef CHECK
}

TEST(Transfer, SizedCallsCountElements) {
  const Symmetric<char> box(64);
  const std::vector<char> ones(64, 1);
  shmem_put128(box.get(), ones.data(), 2, next_pe());
  shmem_put16_nbi(box.get() + 40, ones.data(), 3, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(std::count(box.get(), box.get() + 64, 1), 38);
  std::vector<char> back(64);
  shmem_get32(back.data(), box.get(), 3, next_pe());
  EXPECT_EQ(std::count(back.begin(), back.end(), 1), 12);
}

long zeroed_global;
double initialised_global[2] = {1.5, 2.5};

TEST(Transfer, ReachesGlobalVariables) {
  static std::array<char, 100000> large;
  shmem_long_p(&zeroed_global, 10 + shmem_my_pe(), next_pe());
  shmem_double_p(&initialised_global[1], shmem_my_pe(), next_pe());
  shmem_putmem(large.data(), pattern<char>(large.size(), shmem_my_pe()).data(), large.size(), next_pe());
  shmem_barrier_all();
  EXPECT_EQ(zeroed_global, 10 + previous_pe());
  EXPECT_EQ(shmem_double_g(&initialised_global[0], next_pe()), 1.5);
  EXPECT_EQ(initialised_global[1], previous_pe());
  EXPECT_TRUE(std::ranges::equal(large, pattern<char>(large.size(), previous_pe())));
}

TEST(Transfer, ManySizesAtOddOffsets) {
  for (const std::size_t bytes : {1, 7, 4097, 70001, 5000003}) {
    const Symmetric<char> box(bytes + 4);
    const std::vector<char> mine = pattern<char>(bytes, shmem_my_pe());
    shmem_putmem(box.get() + 3, mine.data(), bytes, next_pe());
    shmem_barrier_all();
    std::vector<char> back(bytes);
    shmem_getmem(back.data(), box.get() + 3, bytes, next_pe());
    EXPECT_TRUE(back == mine) << bytes;
    EXPECT_EQ(box.get()[2] | box.get()[bytes + 3], 0);
  }
}

TEST(Transfer, ScalarNeedNotBeAligned) {
  const Symmetric<char> box(16);
  auto* const packed = reinterpret_cast<long*>(box.get() + 3);
  shmem_long_p(packed, -123456789012, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(shmem_long_g(packed, next_pe()), -123456789012);
}

TEST(Transfer, Strides) {
  const Symmetric<int> box(16);
  const std::vector<int> values{1, 2, 3, 4, 5, 6, 7, 8, 9};
  shmem_int_iput(box.get(), values.data(), 2, 3, 3, next_pe());
  shmem_ibput32(box.get() + 6, values.data(), 5, 4, 3, 2, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(box.read(), (std::vector<int>{1, 0, 4, 0, 7, 0, 1, 2, 3, 0, 0, 5, 6, 7, 0, 0}));

  std::vector<int> back(8);
  shmem_int_iget(back.data(), box.get() + 4, 1, -2, 3, next_pe());
  shmem_ibget(back.data() + 3, box.get() + 7, 3, 5, 2, 2, next_pe());
  EXPECT_EQ(back, (std::vector<int>{7, 4, 1, 2, 3, 0, 6, 7}));
}

TEST(Transfer, NothingNeedsNoPointersAndStillSignals) {
  const Symmetric<uint64_t> signal;
  shmem_putmem(nullptr, nullptr, 0, next_pe());
  shmem_long_get_nbi(nullptr, nullptr, 0, next_pe());
  shmem_int_iput(nullptr, nullptr, 1, 1, 0, next_pe());
  shmem_int_ibget(nullptr, nullptr, 1, 1, 0, 4, next_pe());
  shmem_pe_quiet(nullptr, 0);
  shmem_putmem_signal(nullptr, nullptr, 0, signal.get(), 7, SHMEM_SIGNAL_SET, next_pe());
  EXPECT_EQ(shmem_signal_wait_until(signal.get(), SHMEM_CMP_NE, 0), 7U);
}

TEST(Transfer, SignalNeverPassesItsData) {
  static uint64_t signal;
  constexpr std::size_t kMost = 40000;
  const Symmetric<long> box(kMost);
  for (long round = 1; round <= 60; ++round) {
    const std::vector<long> data(round % 4 == 0 ? kMost : round, round);
    if (round % 3 == 0) {
      shmem_long_put(box.get(), data.data(), data.size(), next_pe());
      shmem_fence();
      shmem_signal_add(&signal, 1, next_pe());
    } else {
      shmem_long_put_signal_nbi(box.get(), data.data(), data.size(), &signal, round % 3 == 1 ? 1 : round,
                                round % 3 == 1 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, next_pe());
    }
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, round);
    ASSERT_TRUE(std::equal(data.begin(), data.end(), box.get())) << "round " << round;
    shmem_barrier_all();
  }
}

TEST(Transfer, QuietOfOnePeCompletesItsPuts) {
  const Symmetric<int> box;
  const int pe = next_pe();
  const int value = 5;
  shmem_int_put_nbi(box.get(), &value, 1, pe);
  shmem_pe_quiet(&pe, 1);
  shmem_sync_all();
  EXPECT_EQ(*box.get(), 5);
}

TEST(Transfer, PointersAndAccessibility) {
  const Symmetric<int> box;
  int on_stack = 0;
  EXPECT_EQ(shmem_ptr(box.get(), shmem_my_pe()), box.get());
  EXPECT_EQ(shmem_ptr(&zeroed_global, shmem_my_pe()), &zeroed_global);
  EXPECT_EQ(shmem_ptr(&on_stack, next_pe()), nullptr);
  EXPECT_EQ(shmem_ptr(box.get(), shmem_n_pes()), nullptr);
  EXPECT_TRUE(shmem_addr_accessible(box.get(), next_pe()) && shmem_addr_accessible(&zeroed_global, next_pe()));
  EXPECT_FALSE(shmem_addr_accessible(&on_stack, next_pe()) || shmem_pe_accessible(shmem_n_pes()));

  int* const theirs = static_cast<int*>(shmem_ptr(box.get(), next_pe()));
  if (theirs != nullptr) *theirs = 9;
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_g(box.get(), next_pe()), theirs != nullptr ? 9 : 0);
}

}  // namespace
}  // namespace weft::test
