// MPI and Weft in one process. Each letter of the argument is a step: M and W start them, m and w end them,
// C starts Weft from the communicator; x ends the job with status 0.
#include <mpi.h>

#include <string_view>

#include "bootstrap/checks.h"
#include "weft/bootstrap/unique_id.h"

namespace {

std::shared_ptr<weft::Bootstrap> join_communicator() {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  weft::UniqueId id = rank == 0 ? weft::make_unique_id() : weft::UniqueId();
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  return weft::join_by_id(id, rank, size);
}

}  // namespace

int main(int argc, char** argv) try {
  std::shared_ptr<weft::Bootstrap> job;
  for (const char step : std::string_view(argv[1])) {
    if (step == 'M') MPI_Init(&argc, &argv);
    if (step == 'W') job = weft::join_launched_job();
    if (step == 'C') job = join_communicator();
    if (step == 'm') {
      MPI_Barrier(MPI_COMM_WORLD);
      MPI_Finalize();
    }
    if (step == 'w') weft::test::check_and_report(*std::exchange(job, nullptr));
    if (step == 'x') job->end_job(0, "");
  }
} catch (const std::exception& error) {
  weft::end_launched_job(1, error.what());
}
