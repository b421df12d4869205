/* The harness's view of an OpenSHMEM job. It uses no collective that is being timed, other than the barrier. */
#ifndef WEFT_PERFTEST_SHMEM_JOB_H
#define WEFT_PERFTEST_SHMEM_JOB_H

#include <shmem.h>
#include <string.h>

#include "harness.h"

static double* offered;

static double largest_of(double value) {
  *offered = value;
  shmem_barrier_all();
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    const double other = shmem_double_g(offered, pe);
    if (other > value) value = other;
  }
  shmem_barrier_all();
  return value;
}

/* Zeroed and written, so that its pages exist, and sharing no page with another block. */
static void* symmetric(size_t bytes) {
  void* const block = memset(need_memory(shmem_align(4096, bytes)), 0, bytes);
  shmem_barrier_all();
  return block;
}

static Job shmem_job(void) {
  offered = symmetric(sizeof(double));
  return (Job){shmem_my_pe(), largest_of};
}

#endif
