/* A profiling tool, which replaces an inline call and an ordinary one. */
#include <shmem.h>

#include <pshmem.h>
#include <stdio.h>

static int puts_seen;

void shmem_long_p(long* dest, long value, int pe) {
  ++puts_seen;
  pshmem_long_p(dest, value, pe);
}

void shmem_finalize(void) {
  printf("%d puts\n", puts_seen);
  pshmem_finalize();
}
