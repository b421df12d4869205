#include "weft/core/segment_map.h"

#include <gtest/gtest.h>

#include <array>

namespace weft::core {
namespace {

TEST(SegmentMap, WindowIsTheRunOfPesAroundThisOne) {
  std::array<char, 500> slots{};
  SegmentMap map;
  map.place(&slots[200], slots.data(), 100, {1, 4, 5, 6, 9}, 5);
  map.set_extent(64);
  const weft_window window = map.window();

  for (int pe = -1; pe < 11; ++pe) {
    void* peer = nullptr;
    EXPECT_EQ(weft_window_find(&window, &slots[210], 8, pe, &peer), pe >= 4 && pe <= 6) << pe;
    EXPECT_EQ(peer, pe >= 4 && pe <= 6 ? map.copy_of(pe) + 10 : nullptr);
  }
  EXPECT_EQ(map.copy_of(9), &slots[400]);
  EXPECT_EQ(map.copy_of(7), nullptr);
  EXPECT_EQ(map.owner_of(&slots[99]), 1);
  EXPECT_TRUE(map.holds(&slots[210], 54));
  EXPECT_FALSE(map.holds(&slots[210], 55) || map.holds(&slots[199]) || map.holds(&slots[210], SIZE_MAX));
}

}  // namespace
}  // namespace weft::core
