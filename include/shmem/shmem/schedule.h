/* Running an MSCCL schedule by hand. docs/schedules.md describes it. */
#ifndef WEFT_SHMEM_SCHEDULE_H
#define WEFT_SHMEM_SCHEDULE_H

#include "shmem/types.h"

typedef int shmemx_schedule_t;
#define SHMEMX_SCHEDULE_INVALID (-1)

typedef enum {
  SHMEMX_TYPE_INT8,
  SHMEMX_TYPE_INT16,
  SHMEMX_TYPE_INT32,
  SHMEMX_TYPE_INT64,
  SHMEMX_TYPE_UINT8,
  SHMEMX_TYPE_UINT16,
  SHMEMX_TYPE_UINT32,
  SHMEMX_TYPE_UINT64,
  SHMEMX_TYPE_HALF,
  SHMEMX_TYPE_BFLOAT16,
  SHMEMX_TYPE_FLOAT,
  SHMEMX_TYPE_DOUBLE
} shmemx_type_t;

typedef enum {
  SHMEMX_OP_AND,
  SHMEMX_OP_OR,
  SHMEMX_OP_XOR,
  SHMEMX_OP_MAX,
  SHMEMX_OP_MIN,
  SHMEMX_OP_SUM,
  SHMEMX_OP_PROD
} shmemx_op_t;

/* clang-format off */
#define WEFT_SCHEDULE_CALLS(F, P) \
  F(P, int, , , _schedule_load, (const char* path, shmemx_schedule_t* schedule), (path, schedule), \
    load_schedule(path, schedule)) \
  F(P, int, , , _schedule_run, \
    (shmemx_schedule_t schedule, shmem_team_t team, void* dest, const void* source, size_t nelems, \
     shmemx_type_t type, shmemx_op_t op), (schedule, team, dest, source, nelems, type, op), \
    run_schedule({schedule, team, dest, source, nelems, type, op})) \
  F(P, int, , , _schedule_run_on_stream, \
    (shmemx_schedule_t schedule, shmem_team_t team, void* dest, const void* source, size_t nelems, \
     shmemx_type_t type, shmemx_op_t op, struct CUstream_st* stream), \
    (schedule, team, dest, source, nelems, type, op, stream), \
    run_schedule({schedule, team, dest, source, nelems, type, op}, stream))
/* clang-format on */

#endif
