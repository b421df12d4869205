// schedule_cost FILE: the time to load an allreduce schedule, and its time against the built-in sum's, interleaved.
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kRounds = 15, kLargest = 16 << 20 };

static double microseconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(double* times) {
  qsort(times, kRounds, sizeof(double), compare);
  return times[kRounds / 2];
}

int main(int argc, char** argv) {
  shmem_init();
  shmemx_schedule_t schedule;
  double start = microseconds();
  if (argc != 2) fputs("usage: schedule_cost FILE\n", stderr);
  if (argc != 2 || shmemx_schedule_load(argv[1], &schedule) != 0) shmem_global_exit(2);
  if (shmem_my_pe() == 0) printf("loaded in %.0f ms\n", (microseconds() - start) / 1e3);

  float* const source = shmem_calloc(kLargest, 1);
  float* const dest = shmem_calloc(kLargest, 1);
  for (size_t bytes = 1 << 20; bytes <= kLargest; bytes *= 4) {
    const size_t count = bytes / sizeof(float);
    double times[2][kRounds];
    for (int turn = 0; turn < 2 * kRounds; ++turn) {
      shmem_barrier_all();
      start = microseconds();
      if (turn % 2 == 0) {
        shmem_float_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
      } else {
        shmemx_schedule_run(schedule, SHMEM_TEAM_WORLD, dest, source, count, SHMEMX_TYPE_FLOAT, SHMEMX_OP_SUM);
      }
      times[turn % 2][turn / 2] = microseconds() - start;
    }
    if (shmem_my_pe() != 0) continue;
    printf("%3zu MiB: built-in %.0f us, schedule %.0f us\n", bytes >> 20, median(times[0]), median(times[1]));
  }
  shmem_finalize();
  return 0;
}
