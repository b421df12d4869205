// Making, using and destroying teams.
#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "support/spmd.h"

namespace weft::test {
namespace {

constexpr shmem_team_t kWorld = SHMEM_TEAM_WORLD;

shmem_team_t split(shmem_team_t parent, int start, int stride, int size) {
  shmem_team_t team = kWorld;
  EXPECT_EQ(shmem_team_split_strided(parent, start, stride, size, nullptr, 0, &team), 0);
  return team;
}

shmem_team_t copy_of(shmem_team_t parent) { return split(parent, 0, 1, shmem_team_n_pes(parent)); }

std::vector<int> members_of(shmem_team_t team) {
  std::vector<int> pes(shmem_team_n_pes(team));
  for (std::size_t rank = 0; rank < pes.size(); ++rank) pes[rank] = shmem_team_translate_pe(team, rank, kWorld);
  return pes;
}

long resident_kib() {
  long size = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize() / 1024;
}

TEST(Teams, StridesAreRelativeToTheParentAndMayBeNegativeOrZero) {
  const int n = shmem_n_pes();
  const int me = shmem_my_pe();
  const shmem_team_t reversed = split(kWorld, n - 1, -1, n);
  EXPECT_EQ(shmem_team_my_pe(reversed), n - 1 - me);

  const shmem_team_t alternate = split(reversed, 0, 2, (n + 1) / 2);
  const bool in = (n - 1 - me) % 2 == 0;
  EXPECT_EQ(shmem_team_my_pe(alternate), in ? (n - 1 - me) / 2 : -1);
  for (int pe = 0; in && pe < n; ++pe) {
    EXPECT_EQ(shmem_team_translate_pe(kWorld, pe, alternate), (n - 1 - pe) % 2 == 0 ? (n - 1 - pe) / 2 : -1);
  }

  const shmem_team_t single = split(reversed, 0, 0, 1);
  EXPECT_EQ(shmem_team_n_pes(single), me == n - 1 ? 1 : -1);
  for (const shmem_team_t team : {reversed, alternate, single}) shmem_team_destroy(team);
}

TEST(Teams, BadTripletsAndConfigurationsAreRefusedEverywhere) {
  const int n = shmem_n_pes();
  const auto refused = [](shmem_team_t parent, int start, int stride, int size, long mask = 0) {
    shmem_team_t team = kWorld;
    return shmem_team_split_strided(parent, start, stride, size, nullptr, mask, &team) != 0 &&
           team == SHMEM_TEAM_INVALID;
  };
  EXPECT_TRUE(refused(kWorld, 1, 1, n));
  EXPECT_TRUE(refused(kWorld, 0, -1, 2));
  EXPECT_TRUE(refused(kWorld, -1, 1, 1));
  EXPECT_TRUE(refused(kWorld, 0, 0, 2));
  EXPECT_TRUE(refused(kWorld, 0, 1, 0));
  EXPECT_TRUE(refused(kWorld, 0, 1 << 30, 5));
  EXPECT_TRUE(refused(SHMEM_TEAM_INVALID, 0, 1, 1));
  EXPECT_TRUE(refused(kWorld, 0, 1, n, shmem_my_pe() == 0 ? SHMEM_TEAM_NUM_CONTEXTS : 0));
}

TEST(Teams, TheInvalidTeamAnswersAsSpecified) {
  static int word;
  shmem_team_config_t config{};
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  EXPECT_EQ(shmem_team_translate_pe(kWorld, 0, SHMEM_TEAM_INVALID), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, kWorld), -1);
  EXPECT_EQ(shmem_team_translate_pe(kWorld, shmem_n_pes(), kWorld), -1);
  EXPECT_EQ(shmem_team_ptr(SHMEM_TEAM_INVALID, &word, 0), nullptr);
  EXPECT_NE(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
  EXPECT_NE(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx), 0);
  EXPECT_EQ(ctx, SHMEM_CTX_INVALID);
}

TEST(Teams, Split2dGivesRowsAndColumns) {
  const int n = shmem_n_pes();
  const int me = shmem_my_pe();
  for (const int xrange : {1, 3, n + 5}) {
    const shmem_team_config_t wanted{me / xrange + 1};
    shmem_team_t row = SHMEM_TEAM_INVALID;
    shmem_team_t column = SHMEM_TEAM_INVALID;
    ASSERT_EQ(shmem_team_split_2d(kWorld, xrange, &wanted, SHMEM_TEAM_NUM_CONTEXTS, &row, nullptr, 0, &column), 0);
    std::vector<int> in_row;
    std::vector<int> in_column;
    for (int pe = 0; pe < n; ++pe) {
      if (pe / xrange == me / xrange) in_row.push_back(pe);
      if (pe % xrange == me % xrange) in_column.push_back(pe);
    }
    EXPECT_EQ(members_of(row), in_row);
    EXPECT_EQ(members_of(column), in_column);
    shmem_team_config_t found{};
    EXPECT_EQ(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &found), 0);
    EXPECT_EQ(found.num_contexts, wanted.num_contexts);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
  }
}

TEST(Teams, TheSharedTeamIsThePesWithPointers) {
  static int word;
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    const int rank = shmem_team_translate_pe(kWorld, pe, SHMEM_TEAM_SHARED);
    EXPECT_EQ(rank >= 0, shmem_ptr(&word, pe) != nullptr);
    EXPECT_EQ(shmem_team_ptr(SHMEM_TEAM_SHARED, &word, rank), shmem_ptr(&word, pe));
    EXPECT_TRUE(rank < 0 || shmem_team_translate_pe(kWorld, pe, SHMEMX_TEAM_NODE) >= 0);
  }
}

TEST(Teams, AContextNumbersPesAsItsTeamDoesAndIsCompletedWithIt) {
  static int box;
  const int n = shmem_n_pes();
  const shmem_team_t reversed = split(kWorld, n - 1, -1, n);
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  ASSERT_EQ(shmem_team_create_ctx(reversed, 0, &ctx), 0);
  shmem_team_t found = SHMEM_TEAM_INVALID;
  shmem_ctx_get_team(ctx, &found);
  EXPECT_EQ(found, reversed);

  shmem_ctx_int_p(ctx, &box, shmem_my_pe() + 1, shmem_my_pe());
  shmem_team_destroy(reversed);
  shmem_sync_all();
  EXPECT_EQ(box, n - shmem_my_pe());
}

// The threads start in a different order on odd PEs, so their first choices of a slot clash.
TEST(Teams, ThreadsSplitAndUseDifferentParentsAtOnce) {
  static int sums[3];
  const std::vector parents{copy_of(kWorld), copy_of(kWorld), copy_of(kWorld)};
  std::vector<std::jthread> threads(3);
  for (int i = 0; i < 3; ++i) {
    threads[i] = std::jthread([&, mine = shmem_my_pe() % 2 == 0 ? i : 2 - i] {
      for (int round = 0; round < 5; ++round) {
        const shmem_team_t team = copy_of(parents[mine]);
        sums[mine] = mine + round;
        shmem_sum_reduce(team, sums + mine, sums + mine, 1);
        EXPECT_EQ(sums[mine], (mine + round) * shmem_n_pes());
        shmem_team_destroy(team);
      }
      shmem_team_destroy(parents[mine]);
    });
  }
}

TEST(ManyTeams, ThousandsLiveAtOnce) {
  static int sum;
  std::vector<shmem_team_t> teams(3000);
  for (shmem_team_t& team : teams) team = copy_of(SHMEMX_TEAM_NODE);
  for (const shmem_team_t team : teams) {
    sum = 1;
    shmem_sum_reduce(team, &sum, &sum, 1);
    ASSERT_EQ(sum, shmem_team_n_pes(team));
    shmem_team_destroy(team);
  }
}

TEST(ManyTeams, AHundredThousandComeAndGoInTheSameMemory) {
  for (int i = 0; i < 1000; ++i) shmem_team_destroy(copy_of(kWorld));
  const long before = resident_kib();
  for (int i = 0; i < 100000; ++i) shmem_team_destroy(copy_of(kWorld));
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "AddressSanitizer holds on to freed memory";
#endif
  EXPECT_LT(resident_kib() - before, 256);
}

}  // namespace
}  // namespace weft::test
