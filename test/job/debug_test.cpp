// WEFT_SHUFFLE catches wrong programs, it and WEFT_CHECK pass right ones, and a short soak is clean.
#include "job/scenes.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

const Command kShuffle{"WEFT_SHUFFLE=7"};

void expect_success(const Outcome& outcome) { EXPECT_EQ(outcome.status, 0) << outcome; }

TEST(Shuffle, CatchesWhatAProgramLacksEachTime) {
  for (const char* lacking : {"fence", "fence", "quiet", "quiet-before-reuse"}) {
    EXPECT_EQ(play(trouble({"race", lacking}, kShuffle)).out, "wrong data\n") << lacking;
  }
  EXPECT_EQ(play(in_kernels({"race", "0"}, kShuffle), 2).out, "wrong data\n");
}

TEST(Shuffle, PassesThoseProgramsOnceMended) {
  expect_success(play(trouble({"race", "none"}, kShuffle)));
  expect_success(play(trouble({"race", "none-by-third"}, kShuffle)));
  const Outcome outcome = play(in_kernels({"race", "1"}, kShuffle), 2);
  expect_success(outcome);
  EXPECT_EQ(outcome.out, "");
}

TEST(Shuffle, PassesTheCollectives) {
  const Command random{"--gtest_filter=*Random*"};
  expect_success(play({"TEST_COLLECTIVES_SUITE", random, kShuffle}, 3));
  expect_success(play({"TEST_COLLECTIVES_SUITE", random, kShuffle + Command{"WEFT_NEAR=2"}}, 4));
  expect_success(play({"TEST_KERNEL_COLLECTIVES_SUITE", random, kShuffle}, 3));
}

TEST(Shuffle, PassesTheExamples) {
  EXPECT_THAT(play({"TEST_RING", {}, kShuffle}).out, HasSubstr("PE 0 received 2"));
  EXPECT_THAT(play({"TEST_STENCIL", {}, kShuffle}).out, HasSubstr("3 PEs: matches"));
}

TEST(Check, PassesTheCollectivesAndExamples) {
  const Command check{"WEFT_CHECK=1"};
  expect_success(play({"TEST_COLLECTIVES_SUITE", {"--gtest_filter=*Random*"}, check}, 2));
  expect_success(play({"TEST_KERNEL_COLLECTIVES_SUITE", {"--gtest_filter=*Random*"}, check}, 2));
  EXPECT_THAT(play({"TEST_STENCIL", {}, check}).out, HasSubstr("3 PEs: matches"));
}

TEST(Soak, AShortOneIsClean) {
  const Outcome outcome = run({path_from("TEST_SOAK"), path_from("TEST_BUILD"), "--starts=6", "--kills=6",
                               "--traffic=1", "--lossy=1", "--pes=4"},
                              std::chrono::minutes(10));
  expect_success(outcome);
  EXPECT_THAT(outcome.out, HasSubstr("faults: 0"));
}

}  // namespace
}  // namespace weft::test
