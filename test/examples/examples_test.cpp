#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/rigs.h"

namespace weft::test {
namespace {

class Examples : public testing::TestWithParam<std::tuple<Launcher, int>> {
 protected:
  void SetUp() override {
    if (const auto why = why_not(launcher_)) GTEST_SKIP() << *why;
  }
  Outcome start(const char* example) const { return run(launch(launcher_, pes_) + Command{path_from(example)}); }

  const Launcher launcher_ = std::get<0>(GetParam());
  const int pes_ = std::get<1>(GetParam());
};

TEST_P(Examples, EachPeInTheRingHearsFromTheOneBefore) {
  const Outcome outcome = start("TEST_RING");
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::vector<std::string> expected(pes_);
  for (int pe = 0; pe < pes_; ++pe) expected[pe] = fmt::format("PE {} received {}", (pe + 1) % pes_, pe);
  EXPECT_THAT(lines_with(outcome.out, "received"), testing::UnorderedElementsAreArray(expected));
}

TEST_P(Examples, TheStencilMatchesOnePe) {
  const Outcome outcome = start("TEST_STENCIL");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::HasSubstr(fmt::format(" {} PEs: matches", pes_)));
}

INSTANTIATE_TEST_SUITE_P(
    , Examples, testing::Combine(testing::Values(Launcher::oshrun, Launcher::open_mpi), testing::Values(1, 2, 3, 8)),
    [](const auto& info) {
      return fmt::format("{}_{}", testing::PrintToString(std::get<0>(info.param)), std::get<1>(info.param));
    });

}  // namespace
}  // namespace weft::test
