// How long the last put of a burst takes to reach a far PE when its sender makes no further call.
// It needs 2 PEs that share a clock, as the hosts of test/rigs/two-hosts do.
#define _POSIX_C_SOURCE 200809L
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kRounds = 101, kWords = 4096, kSilenceNs = 5000000 };

static long words[kWords];
static long sent_at;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static int ascending(const void* left, const void* right) {
  return (*(const long*)left > *(const long*)right) - (*(const long*)left < *(const long*)right);
}

// Returns the delay on PE 1.
static long burst(long puts) {
  sent_at = 0;
  shmem_barrier_all();
  if (shmem_my_pe() == 1) {
    shmem_long_wait_until(&sent_at, SHMEM_CMP_NE, 0);
    return now() - sent_at;
  }
  for (long i = 1; i < puts; ++i) shmem_long_p(&words[2 * i % kWords], i, 1);
  const long last = now();
  shmem_long_p(&sent_at, last, 1);
  while (now() - last < kSilenceNs) continue;
  return 0;
}

int main(void) {
  shmem_init();
  if (shmem_n_pes() != 2) {
    fputs("burst_delay needs 2 PEs\n", stderr);
    shmem_global_exit(2);
  }
  for (long puts = 1; puts <= 10000; puts *= 100) {
    long delays[kRounds];
    // The lengths vary, so that a long burst ends anywhere in a message.
    for (int round = 0; round < kRounds; ++round) delays[round] = burst(puts + puts * round / kRounds);
    qsort(delays, kRounds, sizeof(long), ascending);
    if (shmem_my_pe() == 1) printf("from %5ld puts: median %ld us\n", puts, delays[kRounds / 2] / 1000);
  }
  shmem_finalize();
}
