/* The rows of collectives.c in MPI. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define WORLD MPI_COMM_WORLD

static int me;
static int ranks;
static double* source;
static double* dest;
static int* counts;
static int* offsets;

static int words(size_t bytes) { return (int)(bytes / sizeof(double)); }

/* As in OpenSHMEM, the root sends from `source` and the others receive into `dest`. */
static void broadcast_from_next_root(size_t bytes) {
  static int root;
  if (++root == ranks) root = 0;
  MPI_Bcast(me == root ? source : dest, words(bytes), MPI_DOUBLE, root, WORLD);
}

/* OpenSHMEM's collect does not know the other ranks' counts beforehand. */
static void collect_once(size_t bytes) {
  const int mine = words(bytes);
  MPI_Allgather(&mine, 1, MPI_INT, counts, 1, MPI_INT, WORLD);
  for (int rank = 1; rank < ranks; ++rank) offsets[rank] = offsets[rank - 1] + counts[rank - 1];
  MPI_Allgatherv(source, mine, MPI_DOUBLE, dest, counts, offsets, MPI_DOUBLE, WORLD);
}

ON_EVERY_RANK(barrier, MPI_Barrier(WORLD))
ON_EVERY_RANK(broadcast, broadcast_from_next_root(bytes))
ON_EVERY_RANK(fcollect, MPI_Allgather(source, words(bytes), MPI_DOUBLE, dest, words(bytes), MPI_DOUBLE, WORLD))
ON_EVERY_RANK(collect, collect_once(bytes))
ON_EVERY_RANK(alltoall, MPI_Alltoall(source, words(bytes), MPI_DOUBLE, dest, words(bytes), MPI_DOUBLE, WORLD))
ON_EVERY_RANK(sum, MPI_Allreduce(source, dest, words(bytes), MPI_DOUBLE, MPI_SUM, WORLD))

static const Row rows[] = {
    {"barrier_all", 0, barrier, NULL},
    {"barrier", 0, barrier, NULL},
    {"broadcast", EVERY_SIZE, broadcast, NULL},
    {"fcollect", EVERY_SIZE, fcollect, NULL},
    {"collect", EVERY_SIZE, collect, NULL},
    {"alltoall", EVERY_SIZE, alltoall, NULL},
    {"sum", EVERY_SIZE, sum, NULL},
};

static double largest_of(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  return value;
}

/* Written, so that its pages exist. */
static void* zeros(size_t bytes) {
  void* memory = NULL;
  MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &memory);
  return memset(need_memory(memory), 0, bytes);
}

int main(int argc, char** argv) {
  const Options options = parse_options(argc, argv);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &ranks);
  source = zeros(options.largest * ranks);
  dest = zeros(options.largest * ranks);
  counts = zeros(ranks * sizeof(int));
  offsets = zeros(ranks * sizeof(int));
  run_rows(rows, sizeof(rows) / sizeof(rows[0]), options, (Job){me, largest_of});
  MPI_Finalize();
  return 0;
}
