// A job never hangs in silence: a lost PE ends it, and a long wait is reported.
#include <fstream>
#include <sstream>

#include "job/scenes.h"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::SizeIs;

const Command kTimeout{"WEFT_TIMEOUT=1"};

void expect_timeout(const Outcome& outcome, const std::vector<std::string>& lines) {
  expect_failure_with_one_message(outcome, "no progress for 1 s, so WEFT_TIMEOUT ends the job");
  for (const std::string& line : lines) EXPECT_THAT(outcome.err, ContainsRegex("\n  " + line));
}

using Stalls = UnderLauncher;

TEST_P(Stalls, TimeoutReportsWhoWaitsForWhatAndEndsTheJob) {
  const Outcome outcome = play(trouble({"stall", "/nowhere"}, kTimeout), 5, GetParam());
  const std::string address = outcome.out.substr(0, outcome.out.find('\n'));
  expect_timeout(outcome,
                 {"PE 0 waits in shmem_long_wait_until, for " + address + " to be >= 42; it is -3\n",
                  "PE 1 waits in shmem_set_lock, for the lock at 0x[0-9a-f]+, behind 1 more\n",
                  "PE 2, PE 3 wait in shmem_barrier_all, for the rest of SHMEM_TEAM_WORLD\n", "PE 4 has not arrived"});
}

INSTANTIATE_TEST_SUITE_P(, Stalls,
                         testing::Values(Launcher::oshrun, Launcher::open_mpi, Launcher::slurm_pmix,
                                         Launcher::two_hosts),
                         testing::PrintToStringParamName());

TEST(Stall, IsReportedOnceAndTheJobGoesOn) {
  const std::string log = testing::TempDir() + "weft-stall-" + std::to_string(getpid());
  const Outcome outcome = run(Command{"WEFT_REPORT_AFTER=1", "sh", "-c", R"(exec "$@" "$0" 2>"$0")", log} +
                              launch(Launcher::oshrun, 4) + Command{path_from("TEST_TROUBLE_SCENES"), "stall"});
  std::ostringstream report;
  report << std::ifstream(log).rdbuf();
  std::remove(log.c_str());
  EXPECT_EQ(outcome.status, 0) << report.str();
  EXPECT_THAT(lines_with(report.str(), "weft:"), SizeIs(1));
  EXPECT_THAT(report.str(), AllOf(HasSubstr("The job goes on"), HasSubstr("PE 3 has not arrived")));
}

TEST(Stall, ShortWaitsDoNotAddUp) { EXPECT_EQ(play(trouble({"dawdle"}, {"WEFT_TIMEOUT=2"}), 2).status, 0); }

TEST(Stall, OfAJobWithNoLauncher) {
  expect_timeout(run(kTimeout + Command{path_from("TEST_TROUBLE_SCENES"), "wait"}), {"PE 0 waits in shmem_long_wait_"});
}

TEST(Stall, OfAKernelNamesItsBlockAndThread) {
  expect_timeout(
      play(in_kernels({"stall"}, kTimeout)),
      {R"(PE 0 waits in shmem_int_wait_until in a kernel, block \(1,0,0\) thread \(5,0,0\), for 0x.* to be == 7; it is 0)",
       "PE 1 waits in a collective in a kernel, .* SHMEM_TEAM_WORLD to enter shmem_barrier", "PE 2 has not arrived"});
}

TEST(Stall, OnAFarPeThatHasStopped) {
  expect_timeout(play(trouble({"stop", "1"}, kTimeout + Command{"WEFT_NEAR=0"}), 2),
                 {"PE 0 waits in shmem_long_g, for a far PE to answer", "PE 1 has not answered: stopped"});
}

TEST(Stall, AtStartUp) {
  expect_timeout(play(trouble({"late", "1"}, kTimeout)),
                 {"PE 0, PE 2 wait in shmem_init", "PE 1 has not arrived: shmem_init was not called"});
}

TEST(Stall, BeforeThePesHaveMetOrWhenTheirHostHasStopped) {
  if (const auto why = why_not(Launcher::open_mpi)) GTEST_SKIP() << *why;
  expect_timeout(play(trouble({"late", "0"}, kTimeout), 3, Launcher::open_mpi),
                 {"PE . waits in shmem_init", ".* some have not called shmem_init"});
  expect_timeout(play(trouble({"stop", "0"}, kTimeout + Command{"WEFT_NEAR=0"}), 2, Launcher::open_mpi),
                 {"PE 1 waits in shmem_long_g", ".* PE 0 is stopped"});
}

using Losses = UnderLauncher;

TEST_P(Losses, APeThatExitsBeforeInitEndsTheJob) {
  const Outcome outcome = play(trouble({"absent", "2"}), 4, GetParam());
  // Open MPI may see it first and end the job itself, with a message of its own or with none.
  if (GetParam() == Launcher::open_mpi && lines_with(outcome.err, "weft:").empty()) {
    EXPECT_THAT(outcome.status, testing::Not(testing::AnyOf(0, 124))) << outcome;
  } else {
    expect_failure_with_one_message(outcome, "PE 2 has exited while");
  }
}

TEST_P(Losses, APeThatLeavesWithoutFinalizeEndsTheJob) {
  expect_failure_with_one_message(play(trouble({"die", "exit", "1"}), 4, GetParam()),
                                  "PE 1 .*without calling shmem_fin");
}

INSTANTIATE_TEST_SUITE_P(, Losses,
                         testing::Values(Launcher::oshrun, Launcher::open_mpi, Launcher::mpich, Launcher::slurm_pmi2),
                         testing::PrintToStringParamName());

TEST(Loss, OfAFarPeIsNotBlamedOnTheNetwork) {
  expect_failure_with_one_message(play(trouble({"die", "crash", "2"}, {"WEFT_NEAR=0"})),
                                  "PE 2 was killed by signal 11");
}

TEST(Loss, OfAKernelEndsTheJobThoughNoCallFollows) {
  expect_failure_with_one_message(play(in_kernels({"trap"})), "PE 1: a kernel has failed: unspecified launch failure");
}

// It takes the 30 s that a host may be silent.
TEST(Loss, OfTheLinkEndsThePesOfBothHosts) {
  if (const auto why = why_not(Rig::two_hosts)) GTEST_SKIP() << *why;
  const char* const script = R"(
    mpirun.openmpi -H hosta,hostb -n 2 "$0" wait >/run/out &
    until [ $(grep -c waiting /run/out) = 2 ]; do sleep .1; done
    ip link set eth0 down
    while grep -qs trouble_scenes /proc/[0-9]*/comm; do sleep .5; done)";
  const Outcome outcome = run(inside(Rig::two_hosts) + Command{"sh", "-c", script, path_from("TEST_TROUBLE_SCENES")});
  EXPECT_EQ(outcome.status, 0) << outcome;
  // The rendezvous and UCX give up after about the same time, and either may be first.
  EXPECT_THAT(lines_with(outcome.err, "weft:"),
              testing::ElementsAre(testing::ContainsRegex("PE 1 was killed, was cut off|lost the connection to PE 1")));
}

}  // namespace
}  // namespace weft::test
