// A short, seeded run of each fuzzer. docs/debugging.md says how to make a long one.
#include <gmock/gmock.h>

#include "support/process.h"

namespace weft::test {
namespace {

void fuzz(const std::string& target, int runs) {
  if (std::getenv("TEST_FUZZER") == nullptr)
    GTEST_SKIP() << "this needs clang++ with libFuzzer, and no other sanitizer";
  const Outcome outcome =
      run({"FUZZ_TARGET=" + target, path_from("TEST_FUZZER"), "-seed=1", "-max_len=512",
           "-runs=" + std::to_string(runs), "-close_fd_mask=2", "-artifact_prefix=" + testing::TempDir()});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, testing::HasSubstr("Done " + std::to_string(runs) + " runs"));
}

TEST(Fuzz, Commands) { fuzz("commands", 15000); }
TEST(Fuzz, Bootstrap) { fuzz("bootstrap", 3000); }
TEST(Fuzz, Pmi) { fuzz("pmi", 30000); }
TEST(Fuzz, Settings) { fuzz("settings", 3000); }

}  // namespace
}  // namespace weft::test
