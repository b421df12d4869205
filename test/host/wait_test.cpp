#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <set>

#include "support/spmd.h"

namespace weft::test {
namespace {

TEST(Wait, ComparesBySignedness) {
  static int negative = -3;
  static unsigned large = 0xfffffffd;
  std::vector<int> answers;
  for (const int cmp : {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE}) {
    for (const int value : {-4, -3, 1}) answers.push_back(shmem_int_test(&negative, cmp, value));
  }
  EXPECT_EQ(answers, (std::vector<int>{0, 1, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 0, 0, 1, 0, 1, 1}));
  EXPECT_EQ(shmem_uint_test(&large, SHMEM_CMP_GT, 1), 1);
}

TEST(Wait, PassesATokenRoundTheRing) {
  const Symmetric<short> token;
  for (short lap = 1; lap <= 50; ++lap) {
    if (shmem_my_pe() == 0) shmem_short_p(token.get(), lap, next_pe());
    lap % 2 == 0 ? shmem_short_wait_until(token.get(), SHMEM_CMP_EQ, lap) : shmem_short_wait(token.get(), lap - 1);
    ASSERT_EQ(*token.get(), lap);
    if (shmem_my_pe() != 0) shmem_short_p(token.get(), lap, next_pe());
  }
}

TEST(WaitSet, EmptyAndFullyMaskedReturnAtOnce) {
  const Symmetric<int> flags(2);
  const std::array<int, 2> masked{1, -7};
  std::array<size_t, 2> indices{};
  for (const size_t count : {0, 2}) {
    int* const ivars = count == 0 ? nullptr : flags.get();
    shmem_int_wait_until_all(ivars, count, masked.data(), SHMEM_CMP_EQ, 1);
    EXPECT_EQ(shmem_int_wait_until_any(ivars, count, masked.data(), SHMEM_CMP_EQ, 0), SIZE_MAX);
    EXPECT_EQ(shmem_int_wait_until_some(ivars, count, indices.data(), masked.data(), SHMEM_CMP_EQ, 0), 0U);
    EXPECT_EQ(shmem_int_test_all(ivars, count, masked.data(), SHMEM_CMP_EQ, 1), 1);
    EXPECT_EQ(shmem_int_test_any(ivars, count, masked.data(), SHMEM_CMP_EQ, 0), SIZE_MAX);
    EXPECT_EQ(shmem_int_test_some(ivars, count, indices.data(), masked.data(), SHMEM_CMP_EQ, 0), 0U);
  }
}

TEST(WaitSet, HearsFromEveryPe) {
  const size_t pes = shmem_n_pes();
  const Symmetric<long> flags(pes);
  const std::vector<long> wanted = pattern<long>(pes, 0);
  for (int pe = 0; pe < shmem_n_pes(); ++pe)
    shmem_long_atomic_set(flags.get() + shmem_my_pe(), wanted[shmem_my_pe()], pe);

  std::vector<int> heard(pes);
  for (size_t i = 0; i < pes; ++i) {
    ++heard.at(shmem_long_wait_until_any_vector(flags.get(), pes, heard.data(), SHMEM_CMP_EQ, wanted.data()));
  }
  EXPECT_EQ(heard, std::vector<int>(pes, 1));
  std::vector<size_t> indices(pes);
  EXPECT_EQ(shmem_long_wait_until_some(flags.get(), pes, indices.data(), nullptr, SHMEM_CMP_GT, 0), pes);
}

// Two sets in turn, as a cursor that they shared would always start each at the same place.
TEST(WaitSet, AnyComesToEveryElement) {
  const Symmetric<int> flags(4);
  std::set<size_t> found;
  for (int i = 0; i < 100; ++i) {
    found.insert(shmem_int_wait_until_any(flags.get(), 2, nullptr, SHMEM_CMP_EQ, 0));
    found.insert(2 + shmem_int_test_any(flags.get() + 2, 2, nullptr, SHMEM_CMP_EQ, 0));
  }
  EXPECT_EQ(found, (std::set<size_t>{0, 1, 2, 3}));
}

// An inline get is a plain load, which a compiler would make once.
TEST(Wait, ALoopOfGetsSeesAChange) {
  const Symmetric<long> flag;
  if (shmem_my_pe() == 0) {
    usleep(2000);
    shmem_long_p(flag.get(), 7, 0);
  }
  long seen = 0;
  while (seen == 0) shmem_long_get(&seen, flag.get(), 1, 0);
  EXPECT_EQ(seen, 7);
}

TEST(Barrier, NoPeLeavesBeforeAllHaveEntered) {
  const Symmetric<int> arrivals;
  for (int round = 1; round <= 100; ++round) {
    shmem_int_atomic_inc(arrivals.get(), 0);
    shmem_barrier_all();
    ASSERT_EQ(shmem_int_atomic_fetch(arrivals.get(), 0), round * shmem_n_pes());
    shmem_sync_all();
  }
}

}  // namespace
}  // namespace weft::test
