/* A C11 program that plays the scene named by its argument. Most are mistakes that end the job. */
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>
#include <string.h>

#if defined(I) || defined(complex)
#error "shmem.h has included complex.h"
#endif

enum { kWorld = SHMEM_TEAM_WORLD, kLarge = 20000 };

static int source[kLarge];
static int dest[kLarge];
static long sync_array[SHMEM_SYNC_SIZE];

static void generics(void) {
  static double _Complex sum;
  static uint16_t bits;
  static float counts[2];
  sum = 1.5;
  bits = 1 << shmem_my_pe();
  counts[0] = 1;
  shmem_sum_reduce(kWorld, &sum, &sum, 1);
  shmem_or_reduce(kWorld, &bits, &bits, 1);
  shmem_sum_inscan(kWorld, counts + 1, counts, 1);
  shmem_broadcast(kWorld, counts, counts + 1, 1, 1);
  shmem_sync(kWorld);
  shmem_sync(0, 0, shmem_n_pes(), sync_array);
  printf("%g %d %g\n", (double)sum, bits, counts[0]);
}

static shmem_team_t copy_of_world(void) {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  shmem_team_split_strided(kWorld, 0, 1, shmem_n_pes(), NULL, 0, &team);
  return team;
}

/* Another team has taken its slot. */
static shmem_team_t destroyed_team(void) {
  const shmem_team_t team = copy_of_world();
  shmem_team_destroy(team);
  copy_of_world();
  return team;
}

static shmem_ctx_t context_of(shmem_team_t team, int destroy) {
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  shmem_team_create_ctx(team, 0, &ctx);
  if (destroy) shmem_team_destroy(team);
  return ctx;
}

int main(int argc, char** argv) {
  int local[4] = {0};
  size_t counts[] = {3, 3};
  shmem_init();
#define SCENE(name) if (argc > 1 && strcmp(argv[1], name) == 0)
  SCENE("generics") generics();
  SCENE("sums") {
    for (int i = 0; i < 4; ++i) shmem_sum_reduce(kWorld, dest, source, i < 2 ? 1 : kLarge);
  }
  SCENE("invalid_team") shmem_sync(SHMEM_TEAM_INVALID);
  SCENE("destroyed_team") shmem_sum_reduce(destroyed_team(), dest, source, 1);
  SCENE("predefined_team") shmem_team_destroy(SHMEM_TEAM_SHARED);
  SCENE("context_pe") shmem_p(context_of(copy_of_world(), 0), dest, 1, 2);
  SCENE("dead_context") shmem_p(context_of(copy_of_world(), 1), dest, 1, 0);
  SCENE("root") shmem_broadcast(kWorld, dest, source, 1, 2);
  SCENE("local_dest") shmem_fcollect(kWorld, local, source, 1);
  SCENE("local_source") shmem_max_reduce(kWorld, dest, local, 1);
  SCENE("too_many") shmem_alltoall(kWorld, dest, source, SIZE_MAX / 4);
  SCENE("overlap") shmem_sum_reduce(kWorld, source + 1, source, 2);
  SCENE("stride") shmem_alltoalls(kWorld, dest, source, 1, -2, 1);
  SCENE("overflow") shmemx_int_alltoallv(kWorld, dest, counts, 5, source, counts);
  SCENE("bad_set") shmem_barrier(0, 1, 2, sync_array);
  SCENE("outside_set") shmem_barrier(0, 0, 1, sync_array);
  SCENE("negative_count") shmem_int_sum_to_all(dest, source, -1, 0, 0, 2, local, sync_array);
  shmem_finalize();
  return 0;
}
