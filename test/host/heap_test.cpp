#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "support/spmd.h"

namespace weft::test {
namespace {

TEST(Heap, NothingTakesNoBarrier) {
  if (shmem_my_pe() != 0) return;
  EXPECT_EQ(shmem_malloc(0), nullptr);
  EXPECT_EQ(shmem_calloc(0, 8), nullptr);
  EXPECT_EQ(shmem_align(64, 0), nullptr);
  EXPECT_EQ(shmem_realloc(nullptr, 0), nullptr);
  shmem_free(nullptr);
}

TEST(Heap, RandomBlocksAreSymmetricAlignedAndApart) {
  struct Block {
    char* start;
    std::size_t bytes;
    char mark;
  };
  std::mt19937 random(7);
  std::vector<Block> live;
  const auto check_and_free = [&](std::size_t index) {
    const Block block = live[index];
    EXPECT_EQ(shmem_char_g(block.start, next_pe()), block.mark);
    EXPECT_EQ(shmem_char_g(block.start + block.bytes - 1, next_pe()), block.mark);
    shmem_free(block.start);
    live.erase(live.begin() + index);
  };
  for (int step = 1; step < 120; ++step) {
    const std::size_t alignment = std::size_t{8} << random() % 20;
    const std::size_t bytes = 1 + random() % (2 << random() % 21);
    auto* const start = static_cast<char*>(shmem_align(alignment, bytes));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(start) % alignment, 0U);
    live.push_back({start, bytes, static_cast<char>(step)});
    std::memset(start, step, bytes);
    shmem_barrier_all();
    if (random() % 3 == 0) check_and_free(random() % live.size());
  }
  while (!live.empty()) check_and_free(0);
}

TEST(Heap, CallocClearsUsedMemory) {
  Symmetric<int>(1000).write(pattern<int>(1000, 0));
  EXPECT_EQ(Symmetric<int>(1000).read(), std::vector<int>(1000));
}

TEST(Heap, ReallocKeepsTheContents) {
  const std::vector<int> mine = pattern<int>(100, shmem_my_pe());
  auto* block = static_cast<int*>(shmem_malloc_with_hints(400, SHMEM_MALLOC_ATOMICS_REMOTE));
  std::ranges::copy(mine, block);
  for (const std::size_t bytes : {1000, 400, 9 << 20, 404}) {
    block = static_cast<int*>(shmem_realloc(block, bytes));
    std::vector<int> theirs(100);
    shmem_int_get(theirs.data(), block, 100, next_pe());
    EXPECT_EQ(theirs, pattern<int>(100, next_pe())) << bytes;
  }
  EXPECT_EQ(shmem_realloc(block, SIZE_MAX - 8), nullptr);
  EXPECT_TRUE(std::equal(mine.begin(), mine.end(), block));
  EXPECT_EQ(shmem_realloc(block, 0), nullptr);
}

TEST(Heap, ImpossibleRequestsGiveNullAndHarmNothing) {
  EXPECT_EQ(shmem_malloc(std::size_t{1} << 50), nullptr);
  EXPECT_EQ(shmem_calloc(SIZE_MAX / 2 + 2, 2), nullptr);
  EXPECT_EQ(shmem_align(24, 8), nullptr);
  EXPECT_EQ(shmem_align(std::size_t{1} << 63, 8), nullptr);
  EXPECT_EQ(Symmetric<int>(3).read(), std::vector<int>(3));
}

TEST(Heap, FreeChunkGoesBackToTheSystem) {
  constexpr std::size_t kBytes = 100 << 20;
  auto* const block = static_cast<char*>(shmem_malloc(kBytes));
  char* const page = block + kBytes / 2 - reinterpret_cast<std::uintptr_t>(block) % getpagesize();
  const auto resident = [&] {
    unsigned char flags = 0;
    EXPECT_EQ(mincore(page, 1, &flags), 0);
    return (flags & 1) != 0;
  };
  shmem_char_p(page, 1, next_pe());
  shmem_barrier_all();
  EXPECT_TRUE(resident());
  shmem_free(block);
  EXPECT_FALSE(resident());
}

}  // namespace
}  // namespace weft::test
