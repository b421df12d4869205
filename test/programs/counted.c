/* A program for a profiling tool to watch. */
#include <shmem.h>

static long word;

int main(void) {
  shmem_init();
  for (long i = 1; i <= 3; ++i) shmem_long_p(&word, i, shmem_my_pe());
  shmem_quiet();
  const int status = word == 3 ? 0 : 1;
  shmem_finalize();
  return status;
}
