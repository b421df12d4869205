#include "weft/core/allocator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace weft::core {
namespace {

TEST(Allocator, TakesTheTightestFit) {
  Allocator allocator;
  allocator.add_area({0, 100});
  allocator.add_area({100, 30});
  EXPECT_EQ(allocator.take(20, 1), (Range{100, 20}));
}

TEST(Allocator, NeverCrossesFromOneAreaToTheNext) {
  Allocator allocator;
  allocator.add_area({0, 64});
  allocator.add_area({64, 64});
  const Range first = allocator.take(64, 1).value();
  EXPECT_FALSE(allocator.extend(first, 1));
  EXPECT_EQ(allocator.give_back(first), (Range{0, 64}));
  EXPECT_EQ(allocator.take(65, 1), std::nullopt);
}

TEST(Allocator, RandomRangesNeverOverlapAndAllComeBack) {
  constexpr std::size_t kArea = 1 << 14;
  Allocator allocator;
  allocator.add_area({0, kArea});
  allocator.add_area({kArea, kArea});
  std::vector<bool> used(2 * kArea);
  const auto mark = [&](Range range, bool value) {
    const auto start = used.begin() + range.offset;
    EXPECT_EQ(std::count(start, start + range.bytes, value), 0);
    std::fill_n(start, range.bytes, value);
  };

  std::mt19937 random(3);
  std::vector<Range> live;
  for (int step = 0; step < 5000; ++step) {
    const std::size_t alignment = 1 << random() % 8;
    if (const auto range = allocator.take(1 + random() % 200, alignment)) {
      ASSERT_EQ(range->offset % alignment, 0U);
      mark(live.emplace_back(*range), true);
    }
    Range& some = live[random() % live.size()];
    if (allocator.extend(some, 5)) {
      mark({some.end(), 5}, true);
      some.bytes += 5;
    } else if (step % 8 != 0) {
      mark(some, false);
      allocator.give_back(some);
      some = live.back();
      live.pop_back();
    }
  }
  for (const Range range : live) allocator.give_back(range);
  EXPECT_TRUE(allocator.take(kArea, 1) && allocator.take(kArea, 1));
}

}  // namespace
}  // namespace weft::core
