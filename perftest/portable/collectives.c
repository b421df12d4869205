/* The collectives of OpenSHMEM 1.4, over all PEs. A row's size is what one PE gives to one other. */
#include "shmem_job.h"

static int me;
static int pes;
static double* source;
static double* dest;
static double* work;
static long* sync_arrays;
static long* flag;

/* A pSync may be reused once every PE has left the call that had it. As the root of a broadcast moves on with each
 * call, no PE is more than `pes` calls ahead of another. */
static long sync_count(void) { return 2L * pes + 2; }
static long* next_sync(void) {
  static long next;
  if (++next == sync_count()) next = 0;
  return sync_arrays + next * (SHMEM_SYNC_SIZE + 16L);
}

static int next_root(void) {
  static int root;
  if (++root == pes) root = 0;
  return root;
}

/* Reductions alternate between two work arrays, for the same reason. */
static size_t work_size;
static double* next_work(void) {
  static size_t half;
  half = work_size - half;
  return work + half;
}

ON_EVERY_RANK(barrier_all, shmem_barrier_all())
ON_EVERY_RANK(barrier, shmem_barrier(0, 0, pes, next_sync()))
ON_EVERY_RANK(broadcast, shmem_broadcast64(dest, source, bytes / 8, next_root(), 0, 0, pes, next_sync()))
ON_EVERY_RANK(fcollect, shmem_fcollect64(dest, source, bytes / 8, 0, 0, pes, next_sync()))
ON_EVERY_RANK(collect, shmem_collect64(dest, source, bytes / 8, 0, 0, pes, next_sync()))
ON_EVERY_RANK(alltoall, shmem_alltoall64(dest, source, bytes / 8, 0, 0, pes, next_sync()))
ON_EVERY_RANK(sum, shmem_double_sum_to_all(dest, source, (int)(bytes / 8), 0, 0, pes, next_work(), next_sync()))

/* Two PEs, each storing to the other's flag and polling its own. */
static void bare_barrier(long count, size_t bytes) {
  (void)bytes;
  static long epoch;
  long* const other = shmem_ptr(flag, 1 - me);
  for (const long end = epoch + count; epoch < end;) {
    __atomic_store_n(other, ++epoch, __ATOMIC_RELEASE);
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < epoch) continue;
  }
}

static const Row rows[] = {
    {"barrier_all", 0, barrier_all, bare_barrier},
    {"barrier", 0, barrier, bare_barrier},
    {"broadcast", EVERY_SIZE, broadcast, NULL},
    {"fcollect", EVERY_SIZE, fcollect, NULL},
    {"collect", EVERY_SIZE, collect, NULL},
    {"alltoall", EVERY_SIZE, alltoall, NULL},
    {"sum", EVERY_SIZE, sum, NULL},
};

int main(int argc, char** argv) {
  Options options = parse_options(argc, argv);
  shmem_init();
  const Job job = shmem_job();
  me = shmem_my_pe();
  pes = shmem_n_pes();

  const size_t sync_words = sync_count() * (SHMEM_SYNC_SIZE + 16L);
  sync_arrays = symmetric(sync_words * sizeof(long));
  for (size_t i = 0; i < sync_words; ++i) sync_arrays[i] = SHMEM_SYNC_VALUE;
  work_size = options.largest / sizeof(double) / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE;
  work = symmetric(2 * work_size * sizeof(double));
  source = symmetric(options.largest * pes);
  dest = symmetric(options.largest * pes);
  flag = symmetric(sizeof(long));

  barrier(sync_count(), 0); /* the first use of a pSync may set something up */
  if (options.bare) options.bare = pes == 2 && largest_of(shmem_ptr(flag, 1 - me) == NULL) == 0;
  run_rows(rows, sizeof(rows) / sizeof(rows[0]), options, job);
  shmem_finalize();
  return 0;
}
