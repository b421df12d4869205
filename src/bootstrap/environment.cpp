#include "weft/bootstrap/environment.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <functional>

namespace weft {
namespace {

using enum Launch::Protocol;

struct Signs {
  Launch::Protocol protocol;
  std::string_view name;
  const char* mark;  // a variable that only this launcher sets
  const char* rank;
  const char* size;
  std::array<const char*, 3> job;
  std::string_view advice =
      "start it with oshrun or a launcher that offers PMIx, or pass a unique id to shmemx_init_attr";
};

// Launchers nest, as mpirun does in a Slurm step, so the likeliest to be innermost comes first.
constexpr auto kLaunchers = std::to_array<Signs>({
    {oshrun, "oshrun", kOshrunJob, kOshrunRank, kOshrunSize, {kOshrunJob}},
    {pmix, "PMIx", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "", {"PMIX_NAMESPACE", "PMIX_SERVER_TMPDIR"}},
    {pmi, "PMI", "PMI_FD", "PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {pmix, "PMIx", "PMIX_NAMESPACE", "PMIX_RANK", "", {"PMIX_NAMESPACE", "PMIX_SERVER_TMPDIR"}},
    {unknown, "mpiexec -pmi-port", "PMI_PORT", "PMI_ID", "MPI_LOCALNRANKS", {"PMI_PORT"}, "leave out -pmi-port"},
    {unknown, "mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {}},
    {unknown, "mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {}},
    {unknown, "torchrun", "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID"}},
    {unknown,
     "srun",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_JOB_ID", "SLURM_STEP_ID"},
     "add --mpi=pmix or --mpi=pmi2"},
    {unknown, "a launcher without PMI_FD", "PMI_RANK", "PMI_RANK", "PMI_SIZE", {}},
    {unknown, "the PALS mpiexec", "PALS_APID", "PALS_RANKID", "PALS_LOCAL_SIZE", {"PALS_APID"}, "add --pmi=pmix"},
});

std::string_view text_of(const char* variable) {
  const char* text = variable != nullptr ? std::getenv(variable) : nullptr;
  return text != nullptr ? text : "";
}

// Marks the rank as this process's, in the environment that its children inherit. False if it is an ancestor's.
// The mark names the launch, so it does not bind the PEs of a job that a PE starts.
bool take_rank(const Launch& launch, std::size_t row) {
  const std::string variable = fmt::format("_WEFT_RANK_OWNER_{}", row);
  const std::string which = fmt::format("{:x}.{}:", std::hash<std::string>()(launch.job), launch.rank);
  const std::string mine = fmt::format("{}{}", which, getpid());
  const std::string_view owner = text_of(variable.c_str());
  if (owner.starts_with(which)) return owner == mine;
  setenv(variable.c_str(), mine.c_str(), 1);
  return true;
}

Launch find_launch() {
  std::optional<Launch> innermost;
  for (std::size_t row = 0; row < kLaunchers.size(); ++row) {
    const Signs& signs = kLaunchers[row];
    const auto rank = number_from_environment(signs.rank);
    if (text_of(signs.mark).empty() || !rank) continue;

    Launch launch{signs.protocol, signs.name, *rank, number_from_environment(signs.size), {}, signs.advice};
    for (const char* variable : signs.job) launch.job += fmt::format("{}/", text_of(variable));
    const bool alone = launch.protocol == unknown && launch.size == 1 && launch.rank == 0;
    if (take_rank(launch, row) && !innermost) innermost = alone ? Launch{} : launch;
  }
  return innermost.value_or(Launch{});
}

// Before main: the program has no threads to race with setenv, and no children yet.
[[gnu::constructor]] void take_rank_early() { this_launch(); }

}  // namespace

const Launch& this_launch() {
  static const Launch& launch = *new Launch(find_launch());  // never destroyed: exit handlers read it
  return launch;
}

std::optional<int> parse_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<int> number_from_environment(const char* variable) { return parse_number(text_of(variable)); }

}  // namespace weft
