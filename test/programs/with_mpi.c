/* Each half of MPI's processes becomes a job, in reverse order. mpi.h comes last on purpose. */
#include <shmemx.h>

#include <mpi.h>
#include <stdio.h>

static int box;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);

  shmemx_init_attr_t attr;
  attr.mpi_comm = &half;
  shmemx_init_attr(SHMEMX_INIT_WITH_MPI_COMM, &attr);
  if (rank % 2 == 0) MPI_Finalize();
  shmem_int_p(&box, rank, 1 - shmem_my_pe());
  shmem_barrier_all();
  printf("rank %d is PE %d of %d beside %d\n", rank, shmem_my_pe(), shmem_n_pes(), box);
  shmem_finalize();
  if (rank % 2 == 1) MPI_Finalize();
  return 0;
}
