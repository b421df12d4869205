// The launchers that tests start jobs with, and the rigs in test/rigs that stand in for a cluster:
//
//   if (const auto why = why_not(Launcher::slurm_pmix)) GTEST_SKIP() << *why;
//   const Outcome outcome = run(launch(Launcher::slurm_pmix, 4) + Command{program});
#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "support/process.h"

namespace weft::test {

enum class Rig { two_hosts, slurm, soft_roce };

enum class Launcher {
  oshrun,
  open_mpi,
  mpich,
  slurm_pmix,
  slurm_pmi2,
  two_hosts,        // Open MPI; the first half of the PEs on one host and the rest on the other
  two_hosts_mpich,  // the PEs take turns between the hosts
};

// The words that go before a command. To set variables, follow them with "env": launchers pass on only some of the
// environment to other hosts, and the Soft-RoCE guest gets none.
Command inside(Rig rig);
Command launch(Launcher launcher, int pes);

// The right or the program that is missing, if one is.
std::optional<std::string> why_not(Rig rig);
std::optional<std::string> why_not(Launcher launcher);

// Prints the enumerator, so that it can name a parameterised test.
std::ostream& operator<<(std::ostream& stream, Launcher launcher);

}  // namespace weft::test
