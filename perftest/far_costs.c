// What a PE with far peers costs while it does nothing: its memory after shmem_init, and its share of a core.
//   far_costs [SECONDS]
#define _DEFAULT_SOURCE 1
#include <malloc.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long resident_bytes(void) {
  long kibibytes = 0;
  char line[256];
  FILE* const status = fopen("/proc/self/smaps_rollup", "r");
  while (status != NULL && fgets(line, sizeof line, status) != NULL) sscanf(line, "Anonymous: %ld", &kibibytes);
  if (status != NULL) fclose(status);
  return kibibytes * 1024;
}

static double seconds_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char** arguments) {
  shmem_init();
  const struct mallinfo2 heap = mallinfo2();
  const int speaks = shmem_my_pe() == shmem_n_pes() - 1;
  if (speaks) printf("allocated %zu B\nresident %ld B\n", heap.uordblks + heap.hblkhd, resident_bytes());

  // Until then no PE sends anything, as the first message makes a transport take its buffers.
  static int measured;
  if (!speaks) shmem_int_wait_until(&measured, SHMEM_CMP_EQ, 1);
  if (shmem_my_pe() > 0) shmem_int_atomic_set(&measured, 1, shmem_my_pe() - 1);

  const int seconds = count > 1 ? atoi(arguments[1]) : 0;
  if (seconds > 0) {
    shmem_barrier_all();
    usleep(100000);
    const double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    sleep(seconds);
    if (speaks) printf("idle %.2f%% of a core\n", 100 * (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) / seconds);
  }
  shmem_finalize();
}
