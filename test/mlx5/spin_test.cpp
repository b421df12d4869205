// Checks the models of the lock-free protocols with Spin, over all interleavings.
#include <gmock/gmock.h>

#include <filesystem>

#include "support/process.h"

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Spin : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_path("spin")) GTEST_SKIP() << "spin is not installed";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  // Spin leaves its files beside the model.
  std::string verify(const std::string& model, const Command& macros = {}) {
    std::filesystem::copy(path_from("TEST_MODELS") + "/" + model, folder_,
                          std::filesystem::copy_options::skip_existing);
    return run(Command{"env", "-C", folder_, "spin"} + macros + Command{"-run", "-O0", "-DSAFETY", model}).out;
  }

  void expect_sound(const std::string& model) {
    EXPECT_THAT(verify(model), testing::AllOf(HasSubstr("errors: 0"), Not(HasSubstr("not completed")),
                                              Not(HasSubstr("depth too small"))));
  }

  void expect_broken(const std::string& model, const std::string& macro) {
    EXPECT_THAT(verify(model, {"-D" + macro}), ContainsRegex("pan:1: (assertion violated|invalid end state)")) << macro;
  }

 private:
  std::string folder_ = testing::TempDir() + "weft-spin-XXXXXX";
};

TEST_F(Spin, TheSendQueueLosesNoRequestAndCannotDeadlock) { expect_sound("send_queue.pml"); }

TEST_F(Spin, TheSendQueueNeedsEachOfItsSteps) {
  for (const char* step : {"WITHOUT_ROOM", "WITHOUT_HOLD", "WITHOUT_TURN", "WITHOUT_COUNT"}) {
    expect_broken("send_queue.pml", step);
  }
}

TEST_F(Spin, TheCommandRingLosesNoCommandAndCannotDeadlock) { expect_sound("ring.pml"); }

TEST_F(Spin, TheCommandRingNeedsEachOfItsSteps) {
  for (const char* step : {"WITHOUT_ROOM", "WITHOUT_HOLD"}) expect_broken("ring.pml", step);
}

}  // namespace
}  // namespace weft::test
