// PE 0 puts, gets and signals to PE 1, which waits for it. Then all reduce.
#include <shmem.h>
#include <unistd.h>

static char data[4096];
static long word;
static uint64_t ready;
static int numbers[10];

int main(void) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    shmem_putmem(data, data, 1000, 1);
    shmem_long_p(&word, 1, 1);
    shmem_char_iput(data, data, 4, 1, 8, 1);
    shmem_getmem(data, data, 300, 1);
    shmem_putmem(NULL, NULL, 0, 1);
    shmem_wait_until(&ready, SHMEM_CMP_EQ, 1);
    usleep(200000);
    shmem_signal_set(&ready, 2, 1);
  } else if (shmem_my_pe() == 1) {
    shmem_signal_set(&ready, 1, 0);
    shmem_signal_wait_until(&ready, SHMEM_CMP_EQ, 2);
  }
  shmem_int_sum_reduce(SHMEM_TEAM_WORLD, numbers, numbers, 10);
  shmem_finalize();
  return 0;
}
