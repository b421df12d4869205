// The same promises, under every launcher.
#include <cstdlib>

#include "bootstrap/outcomes.h"

namespace weft::test {
namespace {

class Launched : public testing::TestWithParam<Launcher> {
 protected:
  void SetUp() override {
    if (const auto why = why_not(GetParam())) GTEST_SKIP() << *why;
  }
  static Outcome job(const Command& arguments) { return run(launch(GetParam(), 4) + pe(arguments)); }
};

TEST_P(Launched, JoinsGathersAndJoinsAgain) { expect_reports(job({"again"}), 4, 3); }

TEST_P(Launched, CarriesAUniqueId) { expect_reports(job({"id"}), 4); }

TEST_P(Launched, NeighboursAreThePesOfOneHost) {
  const Outcome outcome = job({"neighbours", "3"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  for (int rank = 0; rank < 4; ++rank) {
    int host = 0;
    if (GetParam() == Launcher::two_hosts) host = rank / 2 * 2;
    if (GetParam() == Launcher::two_hosts_mpich) host = rank % 2;
    EXPECT_EQ(lines_with(outcome.out, fmt::format("PE {} is on the host of PE {}", rank, host)).size(), 1) << outcome;
  }
}

TEST_P(Launched, ChildrenOfPesAreJobsOfTheirOwn) {
  const Outcome outcome = job({"children"});
  expect_reports(outcome, 4);
  EXPECT_EQ(lines_with(outcome.out, "PE 0 of 1 by none").size(), 8) << outcome;
}

TEST_P(Launched, PesThatFailTogetherGiveOneMessage) { expect_end(job({"end", "all", "3", "wrong"}), 3, "wrong"); }

TEST_P(Launched, OnePeEndsTheJobWithZeroAndAllOutputIsKept) {
  const Outcome outcome = job({"end", "3", "0", ""});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(lines_with(outcome.out, "was here").size(), 4) << outcome;
  EXPECT_TRUE(lines_with(outcome.err, "weft:").empty()) << outcome;
}

TEST_P(Launched, AThreadEndsTheJobDuringAnAllgather) { expect_end(job({"end-in-thread"}), 4, "from a thread"); }

TEST_P(Launched, PesFailBeforeJoining) {
  // Slurm's PMI can only kill a job, and MPICH's gives the hosts no way to agree on a speaker.
  const int status = GetParam() == Launcher::slurm_pmi2 ? 137 : 5;
  expect_end(job({"end-early", "3"}), status, "too early");
  if (GetParam() != Launcher::two_hosts_mpich) expect_end(job({"end-early", "all"}), status, "too early");
}

TEST_P(Launched, PesFailAfterLeaving) { expect_end(job({"end-late"}), 6, "too late"); }

TEST_P(Launched, AKilledPeEndsTheJob) {
  for (const char* victim : {"0", "3"}) {
    const Outcome outcome = job({"vanish", victim, "kill"});
    EXPECT_NE(outcome.status, 0) << outcome;
    EXPECT_NE(outcome.status, 124) << outcome;
    EXPECT_LE(lines_with(outcome.err, "weft:").size(), 1) << outcome;
  }
}

INSTANTIATE_TEST_SUITE_P(Every, Launched,
                         testing::Values(Launcher::oshrun, Launcher::open_mpi, Launcher::mpich, Launcher::slurm_pmix,
                                         Launcher::slurm_pmi2, Launcher::two_hosts, Launcher::two_hosts_mpich),
                         testing::PrintToStringParamName());

TEST(NoLauncher, IsAJobOfOne) {
  expect_reports(run(pe({"again"})), 1, 3);
  expect_end(run(pe({"end", "0", "3", "wrong"})), 3, "wrong");
}

TEST(PlainSrun, NamesTheFlagToAdd) {
  if (const auto why = why_not(Rig::slurm)) GTEST_SKIP() << *why;
  const Outcome outcome = run(inside(Rig::slurm) + Command{"srun", "-n", "4"} + pe({"gather"}));
  expect_end(outcome, 1, "add --mpi=pmix");
  EXPECT_EQ(outcome.out, "");
  expect_reports(run(inside(Rig::slurm) + Command{"srun", "-n", "1"} + pe({"gather"})), 1);
}

TEST(OtherLaunchers, NeverGiveJobsOfOne) {
  expect_end(run(Command{"PMI_RANK=0", "PMI_SIZE=4"} + pe({"gather"})), 1, "no way to find each other");
  expect_end(run(Command{"TORCHELASTIC_RUN_ID=a", "RANK=0", "WORLD_SIZE=2"} + pe({"gather"})), 1, "torchrun");
  expect_end(run(Command{"PMI_FD=0", "PMI_RANK=0", "PMI_SIZE=4"} + pe({"gather"})), 1, "PMI_FD=0");
  expect_end(run(Command{"OSHRUN_JOB=zz", "OSHRUN_RANK=0", "OSHRUN_SIZE=2"} + pe({"gather"})), 1, "OSHRUN_JOB");
}

TEST(Pmix, AMissingPlugInIsNamedOnce) {
  if (const auto why = why_not(Launcher::open_mpi)) GTEST_SKIP() << *why;
  expect_end(run(launch(Launcher::open_mpi, 3) + Command{"env", "WEFT_PLUGIN_DIR=/nowhere"} + pe({"gather"})), 1,
             "built without pmix");
}

// With a fence pending, Open MPI 4's mpirun crashed or hung in about one such run of five.
TEST(Pmix, MpirunSurvivesAFailureWhileOthersWaitToJoin) {
  if (const auto why = why_not(Launcher::open_mpi)) GTEST_SKIP() << *why;
  for (int time = 0; time < 8; ++time) {
    expect_end(run(launch(Launcher::open_mpi, 4) + pe({"end-early", "3"})), 5, "too early");
  }
}

TEST(Pmix, ServesAJobThatCannotReachTheRendezvous) {
  if (const auto why = why_not(Launcher::two_hosts)) GTEST_SKIP() << *why;
  const Command cut_off = launch(Launcher::two_hosts, 4) + Command{"env", "WEFT_BOOTSTRAP_INTERFACE=lo"};
  expect_reports(run(cut_off + pe({"again"})), 4, 3);
  expect_end(run(cut_off + pe({"end", "all", "3", "wrong"})), 3, "wrong");
}

TEST(Pmi, NamesTheSettingWhenItCannotReachTheRendezvous) {
  if (const auto why = why_not(Launcher::two_hosts_mpich)) GTEST_SKIP() << *why;
  const Command cut_off = launch(Launcher::two_hosts_mpich, 2) + Command{"env", "WEFT_BOOTSTRAP_INTERFACE=lo"};
  expect_end(run(cut_off + pe({"gather"})), 1, "WEFT_BOOTSTRAP_INTERFACE");
}

TEST(Nesting, OshrunStartsItsOwnJobUnderMpirun) {
  if (const auto why = why_not(Launcher::open_mpi)) GTEST_SKIP() << *why;
  expect_reports(run(launch(Launcher::open_mpi, 2) + launch(Launcher::oshrun, 3) + pe({"gather"})), 3, 2);
}

class WithMpi : public testing::TestWithParam<Launcher> {
 protected:
  void SetUp() override {
    if (const auto why = why_not(GetParam())) GTEST_SKIP() << *why;
    if (program() == nullptr) GTEST_SKIP() << "this MPI's headers are not installed";
  }
  static const char* program() {
    return std::getenv(GetParam() == Launcher::open_mpi ? "TEST_OMPI_PE" : "TEST_MPICH_PE");
  }
  static Outcome job(const char* steps) { return run(launch(GetParam(), 2) + Command{program(), steps}); }
};

TEST_P(WithMpi, StartsAndEndsInEitherOrder) {
  for (const char* steps : {"MWwm", "MWmw", "WMwm", "WMmw", "WwMm", "MCmw"}) {
    SCOPED_TRACE(steps);
    expect_reports(job(steps), 2);
  }
}

TEST_P(WithMpi, EndsWithZeroWhileMpiRuns) {
  for (const char* steps : {"MWx", "MCx"}) {
    const Outcome outcome = job(steps);
    EXPECT_EQ(outcome.status, 0) << steps << outcome;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, WithMpi, testing::Values(Launcher::open_mpi, Launcher::mpich, Launcher::slurm_pmi2),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test
