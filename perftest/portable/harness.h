/* Times rows of benchmarks and prints them for perftest/compare. It knows no communication library.
 *
 *   PROGRAM [-b SMALLEST] [-e LARGEST] [-f FACTOR] [-B] [PATTERN...]
 *
 * Rank 0 prints "row NAME BYTES NANOSECONDS" for each row that a pattern matches. With -B, a row that the hardware
 * bounds also gets the time of the same work in bare loads and stores. */
#ifndef WEFT_PERFTEST_HARNESS_H
#define WEFT_PERFTEST_HARNESS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every rank calls it. It does the operation `count` times and returns when they are complete. */
typedef void Work(long count, size_t bytes);

#define EVERY_SIZE ((size_t)-1)

typedef struct {
  const char* name;
  size_t bytes; /* or EVERY_SIZE */
  Work* work;
  Work* bare; /* or null */
} Row;

typedef struct {
  size_t smallest;
  size_t largest;
  size_t factor;
  int bare;
  char** patterns; /* ends with null; none selects every row */
} Options;

typedef struct {
  int rank;
  /* Returns the largest of all ranks' values, and not before all have called. */
  double (*largest_of)(double value);
} Job;

Options parse_options(int argc, char** argv);
void run_rows(const Row* rows, size_t count, Options options, Job job);

/* Returns `memory`, or ends the program if it is null. */
void* need_memory(void* memory);

/* The compiler must compute `value` and redo every access after this, so it cannot merge or hoist inline calls. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

/* The body of a Work. The expression may use `i`. */
#define REPEAT(expression)           \
  for (long i = 0; i < count; ++i) { \
    expression;                      \
    KEEP(i);                         \
  }

#define ON_EVERY_RANK(name, expression)        \
  static void name(long count, size_t bytes) { \
    (void)bytes;                               \
    REPEAT(expression)                         \
  }

#ifdef __cplusplus
}
#endif

#endif
