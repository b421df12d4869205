// perftest/compare and scripts/gpu-check, run as their users run them.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support/process.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr std::chrono::seconds kLimit(600);

class Scripts : public testing::Test {
 protected:
  Scripts() { fs::create_directories(folder_); }
  ~Scripts() override { fs::remove_all(folder_); }

  static Outcome compare(const Command& arguments) {
    return run(Command{"PYTHONDONTWRITEBYTECODE=1", path_from("TEST_SOURCE") + "/perftest/compare", "--weft",
                       path_from("TEST_BUILD"), "--rounds", "1"} +
                   arguments,
               kLimit);
  }
  static Outcome pack(const char* backend, const fs::path& folder) {
    return run({path_from("TEST_SOURCE") + "/scripts/gpu-check", std::string("--backend=") + backend,
                "--build=" + path_from("TEST_BUILD"), folder},
               kLimit);
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / ("weft scripts " + std::to_string(getpid()));
};

TEST_F(Scripts, CompareGivesRatiosAndPlotsBesideEachHostPeer) {
  for (const char* program : {"ompi_info", "mpicc.mpich"}) {
    if (!on_path(program)) GTEST_SKIP() << program << " is not installed";
  }
  const Outcome outcome =
      compare({"--peer", "oshmem", "--peer", "openmpi", "--peer", "mpich", "-e", "64", "--out", folder_});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, ContainsRegex("oshmem/weft: geometric mean [0-9.]+ over 27 benchmarks"));
  EXPECT_THAT(outcome.out, ContainsRegex("openmpi/weft: geometric mean [0-9.]+ over 7 benchmarks"));
  EXPECT_THAT(outcome.out, ContainsRegex("mpich/weft: geometric mean [0-9.]+ over 7 benchmarks"));
  for (const char* plot : {"put.svg", "sum.svg", "against-oshmem.svg"}) {
    const Outcome parsed =
        run({"python3", "-c", "import sys, xml.dom.minidom as x; x.parse(sys.argv[1])", folder_ / plot});
    EXPECT_EQ(parsed.status, 0) << parsed;
  }
}

TEST_F(Scripts, CompareSelectsRows) {
  const Outcome outcome = compare({"--peer", "none", "--suite", "scaling", "-n", "1", "ctx_p*", "*_1k"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(lines_with(outcome.out, "_"),
              testing::ElementsAre(HasSubstr("among_1k"), HasSubstr("1_thread"), HasSubstr("2_threads")));

  const Outcome unknown = compare({"--peer", "none", "--suite", "scaling", "-n", "1", "putt"});
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err, HasSubstr("no benchmark is named putt"));
}

}  // namespace
}  // namespace weft::test
