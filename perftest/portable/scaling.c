/* How costs grow with live blocks and with threads. Run it on one PE, which then has every core. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#include "shmem_job.h"

enum { kMostBlocks = 1000000, kPageWords = 512 };

static void* blocks[kMostBlocks];

static size_t scattered(size_t i, size_t range) { return (i * UINT64_C(0x9E3779B97F4A7C15) >> 32) % range; }
static void* new_block(size_t i) { return need_memory(shmem_malloc(16 + scattered(i, 256))); }

/* Blocks of many sizes, with a hole after each. The harness does not time a row's first call, which makes them. */
static void replace_blocks(long count, size_t wanted) {
  static size_t live;
  static size_t calls;
  if (live < wanted) {
    void** const holes = need_memory(calloc(wanted, sizeof(void*)));
    for (; live < wanted; ++live) {
      blocks[live] = new_block(++calls);
      holes[live] = new_block(++calls);
    }
    for (size_t i = 0; i < wanted; ++i) shmem_free(holes[i]);
    free(holes);
  }
  for (; count > 0; --count) {
    void** const block = &blocks[scattered(++calls, live)];
    shmem_free(*block);
    *block = new_block(calls);
  }
}

static void among_thousand(long count, size_t bytes) {
  (void)bytes;
  replace_blocks(count, 1000);
}

static void among_million(long count, size_t bytes) {
  (void)bytes;
  replace_blocks(count, kMostBlocks);
}

static long* words;        /* a page for each thread */
static atomic_long errand; /* puts for the second thread to make; it answers 0, and ends on -1 */

static shmem_ctx_t private_context(void) {
  shmem_ctx_t ctx;
  if (shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) != 0) shmem_global_exit(1);
  return ctx;
}

static void put_words(shmem_ctx_t ctx, long* word, long count) {
  const int pe = (shmem_my_pe() + 1) % shmem_n_pes();
  REPEAT(shmem_ctx_long_p(ctx, word, i, pe))
  shmem_ctx_quiet(ctx);
}

static void* second_thread(void* unused) {
  shmem_ctx_t ctx = private_context();
  for (long count; (count = errand) >= 0; sched_yield()) {
    if (count == 0) continue;
    put_words(ctx, words + kPageWords, count);
    errand = 0;
  }
  shmem_ctx_destroy(ctx);
  return unused;
}

static shmem_ctx_t first_context;

static void one_thread(long count, size_t bytes) {
  (void)bytes;
  put_words(first_context, words, count);
}

static void two_threads(long count, size_t bytes) {
  errand = count / 2;
  one_thread(count - count / 2, bytes);
  while (errand != 0) sched_yield();
}

/* A batch is too short for the kernel to move one of two threads that share a core. */
static void give_each_a_core(pthread_t first, pthread_t second) {
  const pthread_t threads[2] = {first, second};
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || CPU_COUNT(&allowed) < 2) return;
  for (int cpu = 0, given = 0; given < 2; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    pthread_setaffinity_np(threads[given++], sizeof(one), &one);
  }
}

static const Row rows[] = {
    {"free_malloc_among_1k", 0, among_thousand, NULL},
    {"free_malloc_among_1M", 0, among_million, NULL},
    {"ctx_p_1_thread", 8, one_thread, NULL},
    {"ctx_p_2_threads", 8, two_threads, NULL},
};

int main(int argc, char** argv) {
  const Options options = parse_options(argc, argv);
  int provided = 0;
  if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) != 0 || provided != SHMEM_THREAD_MULTIPLE) return 1;
  const Job job = shmem_job();
  words = symmetric(sizeof(long) * 2 * kPageWords);
  first_context = private_context();

  pthread_t thread;
  if (pthread_create(&thread, NULL, second_thread, NULL) != 0) shmem_global_exit(1);
  give_each_a_core(pthread_self(), thread);
  run_rows(rows, sizeof(rows) / sizeof(rows[0]), options, job);
  errand = -1;
  pthread_join(thread, NULL);

  shmem_ctx_destroy(first_context);
  shmem_finalize();
  return 0;
}
