/* Everything but the collectives, in OpenSHMEM 1.4. PE 0 addresses the last PE. */
#include <stdint.h>

#include "shmem_job.h"

enum { kStridedWords = 1024, kStride = 2, kTableWords = 1 << 20 };

static int me;
static int last;
static long* heap_word;
static _Alignas(128) long global_word;
static long* flag;
static long* lock;
static unsigned long* table;
static char* source;
static char* dest;

/* The last PE's copies, for the bare forms. */
static long* mapped_word;
static unsigned long* mapped_table;
static char* mapped_source;
static char* mapped_dest;

#define ON_PE_0(name, expression)              \
  static void name(long count, size_t bytes) { \
    (void)bytes;                               \
    if (me != 0) return;                       \
    REPEAT(expression)                         \
    shmem_quiet();                             \
  }

#define SCALAR_WORK(where)                                                             \
  ON_PE_0(p_##where, shmem_long_p(WORD_##where, i, last))                              \
  ON_PE_0(g_##where, KEEP(shmem_long_g(WORD_##where, last)))                           \
  ON_PE_0(add_##where, shmem_long_atomic_add(WORD_##where, 1, last))                   \
  ON_PE_0(fetch_add_##where, KEEP(shmem_long_atomic_fetch_add(WORD_##where, 1, last))) \
  ON_PE_0(compare_swap_##where, KEEP(shmem_long_atomic_compare_swap(WORD_##where, i, i + 1, last)))
#define WORD_heap heap_word
#define WORD_global (&global_word)
SCALAR_WORK(heap)
SCALAR_WORK(global)

ON_PE_0(bare_add, __atomic_fetch_add(mapped_word, 1, __ATOMIC_ACQ_REL))
ON_PE_0(bare_fetch_add, KEEP(__atomic_fetch_add(mapped_word, 1, __ATOMIC_ACQ_REL)))
ON_PE_0(bare_compare_swap, KEEP(__sync_val_compare_and_swap(mapped_word, i, i + 1)))

ON_PE_0(p_quiet, (shmem_long_p(heap_word, i, last), shmem_quiet()))

/* A multiplicative hash, which costs less than the update and visits the table in no order that prefetching follows. */
static size_t scattered(long i) { return (uint64_t)i * 0x9E3779B97F4A7C15U >> 40 & (kTableWords - 1); }
ON_PE_0(random_update, shmem_ulong_atomic_xor(&table[scattered(i)], i, last))
ON_PE_0(bare_random_update, __atomic_fetch_xor(&mapped_table[scattered(i)], i, __ATOMIC_ACQ_REL))

ON_PE_0(put, shmem_putmem(dest, source, bytes, last))
ON_PE_0(get, shmem_getmem(dest, source, bytes, last))
ON_PE_0(bare_put, memcpy(mapped_dest, source, bytes))
ON_PE_0(bare_get, memcpy(dest, mapped_source, bytes))

ON_PE_0(strided_put, shmem_long_iput((long*)dest, (long*)source, kStride, kStride, kStridedWords, last))
ON_PE_0(strided_get, shmem_long_iget((long*)dest, (long*)source, kStride, kStride, kStridedWords, last))

/* A lock's home is the library's choice, so this takes two, which a fair choice puts on different PEs. */
ON_PE_0(lock_alone, (shmem_set_lock(&lock[i % 2]), shmem_clear_lock(&lock[i % 2])))

ON_EVERY_RANK(lock_contended, (shmem_set_lock(lock), shmem_clear_lock(lock)))
ON_EVERY_RANK(malloc_free, shmem_free(need_memory(shmem_malloc(bytes))))

static long rounds; /* of ping-pong so far */

static void ping_pong(long count, size_t bytes) {
  (void)bytes;
  for (const long end = rounds + count; rounds < end;) {
    ++rounds;
    if (me == 0) shmem_long_p(flag, rounds, last);
    if (me == 0 || me == last) shmem_long_wait_until(flag, SHMEM_CMP_GE, rounds);
    if (me == last) shmem_long_p(flag, rounds, 0);
  }
}

static void bare_ping_pong(long count, size_t bytes) {
  (void)bytes;
  long* const other = shmem_ptr(flag, me == 0 ? last : 0);
  for (const long end = rounds + count; rounds < end;) {
    ++rounds;
    if (me == 0) __atomic_store_n(other, rounds, __ATOMIC_RELEASE);
    while ((me == 0 || me == last) && __atomic_load_n(flag, __ATOMIC_ACQUIRE) < rounds) continue;
    if (me == last) __atomic_store_n(other, rounds, __ATOMIC_RELEASE);
  }
}

static const Row rows[] = {
    {"p", 8, p_heap, NULL},
    {"p_global", 8, p_global, NULL},
    {"g", 8, g_heap, NULL},
    {"g_global", 8, g_global, NULL},
    {"add", 8, add_heap, bare_add},
    {"add_global", 8, add_global, bare_add},
    {"fetch_add", 8, fetch_add_heap, bare_fetch_add},
    {"fetch_add_global", 8, fetch_add_global, bare_fetch_add},
    {"compare_swap", 8, compare_swap_heap, bare_compare_swap},
    {"compare_swap_global", 8, compare_swap_global, bare_compare_swap},
    {"random_update", 8, random_update, bare_random_update},
    {"p_quiet", 8, p_quiet, NULL},
    {"ping_pong", 8, ping_pong, bare_ping_pong},
    {"put", EVERY_SIZE, put, bare_put},
    {"get", EVERY_SIZE, get, bare_get},
    {"strided_put", kStridedWords * sizeof(long), strided_put, NULL},
    {"strided_get", kStridedWords * sizeof(long), strided_get, NULL},
    {"lock", 0, lock_alone, NULL},
    {"lock_contended", 0, lock_contended, NULL},
    {"malloc_free", 1024, malloc_free, NULL},
};

int main(int argc, char** argv) {
  Options options = parse_options(argc, argv);
  shmem_init();
  const Job job = shmem_job();
  me = shmem_my_pe();
  last = shmem_n_pes() - 1;

  const size_t strided_span = sizeof(long) * kStridedWords * kStride;
  const size_t buffer = options.largest > strided_span ? options.largest : strided_span;
  heap_word = symmetric(sizeof(long));
  flag = symmetric(sizeof(long));
  lock = symmetric(2 * sizeof(long));
  table = symmetric(kTableWords * sizeof(long));
  source = symmetric(buffer);
  dest = symmetric(buffer);

  if (options.bare) {
    mapped_word = shmem_ptr(heap_word, last);
    mapped_table = shmem_ptr(table, last);
    mapped_source = shmem_ptr(source, last);
    mapped_dest = shmem_ptr(dest, last);
    options.bare = largest_of(me == 0 && mapped_word == NULL) == 0;
  }

  run_rows(rows, sizeof(rows) / sizeof(rows[0]), options, job);
  shmem_finalize();
  return 0;
}
