/* Preloaded, this makes the library lose the last byte of every non-blocking put from the host. */
#include <pshmem.h>

void shmem_putmem_nbi(void* dest, const void* source, size_t nelems, int pe) {
  pshmem_putmem_nbi(dest, source, nelems - 1, pe);
}
