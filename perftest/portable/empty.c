/* Starts and ends. With an argument, prints the resident memory in between. */
#include <shmem.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  (void)argv;
  shmem_init();
  FILE* const status = argc > 1 ? fopen("/proc/self/status", "r") : NULL;
  if (status != NULL) {
    for (char line[256]; fgets(line, sizeof(line), status) != NULL;) {
      if (strncmp(line, "VmRSS:", 6) == 0) fputs(line, stdout);
    }
    fclose(status);
  }
  shmem_finalize();
  return 0;
}
