/* The point-to-point extensions, as rows of the kind that shmem/call_table.h explains. */
#ifndef WEFT_SHMEM_EXTENSION_TABLE_H
#define WEFT_SHMEM_EXTENSION_TABLE_H

#include "shmem/call_table.h"

/* clang-format off */
#define WEFT_HALF_TRANSFER_ROWS(FORM, F, P, N, T) \
  WEFT_CONTIGUOUS_ROWS(FORM, F, P, N, , T, 2) WEFT_STRIDED_ROWS(FORM, F, P, N, , T, 2)

#define WEFT_REAL_ADD_ROWS(FORM, F, P, N, T) \
  WEFT_OPERATION_ROWS(FORM, F, P, N, _atomic_add, _atomic_fetch_add, T, WEFT_OP(float_add))

#define WEFT_SIGNAL_OP_ROW(FORM, F, P) \
  FORM(F, P, void, , _signal_op, (uint64_t* sig_addr, uint64_t signal, int sig_op, int pe), \
       (sig_addr, signal, sig_op, pe), send_signal(sig_addr, signal, sig_op, pe))

/* The standard calls for more types. NVSHMEM counts these among its standard ones. */
#define WEFT_HALF_CALLS(F, P) \
  WEFT_HALF_TYPES(WEFT_HALF_TRANSFER_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_HALF_TYPES(WEFT_VALUE_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_HALF_TYPES(WEFT_EXTENDED_AMO_ROWS, WEFT_WITH_CTX, F, P)

#define WEFT_NEW_CALLS(F, P) \
  WEFT_REAL_TYPES(WEFT_REAL_ADD_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_REAL_ADD_ROWS(WEFT_WITH_CTX, F, P, _half, struct __half) \
  WEFT_SIGNAL_OP_ROW(WEFT_PLAIN, F, P)

/* On the host and in kernels. */
#define WEFT_SHARED_EXTENSIONS(F, P) WEFT_HALF_CALLS(F, P) WEFT_NEW_CALLS(F, P)

/* By a warp, a block or a grid, beside WEFT_GROUP_CALLS. */
#define WEFT_GROUP_EXTENSIONS(F, P) \
  WEFT_HALF_TYPES(WEFT_HALF_TRANSFER_ROWS, WEFT_PLAIN, F, P) \
  F(P, void, , , _fence, (void), (), fence()) \
  F(P, void, , , _quiet, (void), (), quiet())

#define WEFT_STREAM_WAIT_ROW(F, P, N, op, T, VALUE) \
  WEFT_ON_STREAM(F, P, void, N, op, (T* ivars, size_t nelems, const int* status, int cmp, VALUE cmp_value), \
                 (ivars, nelems, status, cmp, cmp_value), wait_all(ivars, nelems, status, cmp, cmp_value))
#define WEFT_STREAM_WAIT_ROWS(F, P, N, T) \
  WEFT_ON_STREAM(F, P, void, N, _wait_until, (T* ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value), \
                 wait_all(ivar, 1, NULL, cmp, cmp_value)) \
  WEFT_STREAM_WAIT_ROW(F, P, N, _wait_until_all, T, T) WEFT_STREAM_WAIT_ROW(F, P, N, _wait_until_all_vector, T, const T*)

#define WEFT_STREAM_CALLS(F, P) \
  WEFT_TRANSFER_CALLS(WEFT_ON_STREAM, F, P) \
  WEFT_HALF_TYPES(WEFT_HALF_TRANSFER_ROWS, WEFT_ON_STREAM, F, P) \
  WEFT_SCALAR_TYPES(WEFT_VALUE_ROWS, WEFT_ON_STREAM, F, P) \
  WEFT_HALF_TYPES(WEFT_VALUE_ROWS, WEFT_ON_STREAM, F, P) \
  WEFT_WAIT_TYPES(WEFT_STREAM_WAIT_ROWS, F, P) \
  WEFT_SIGNAL_ROWS(WEFT_ON_STREAM, F, P) \
  WEFT_SIGNAL_OP_ROW(WEFT_ON_STREAM, F, P) \
  WEFT_ON_STREAM(F, P, void, , _signal_wait_until, (uint64_t* sig_addr, int cmp, uint64_t cmp_value), \
                 (sig_addr, cmp, cmp_value), wait_all(sig_addr, 1, NULL, cmp, cmp_value)) \
  F(P, void, , , _quiet_on_stream, (struct CUstream_st* stream), (stream), quiet())

/* On the host: other ways to start a job or a team, and kernels that were loaded by hand. */
#define WEFT_SET_UP_EXTENSIONS(F, P) \
  F(P, int, , , _get_uniqueid, (shmemx_uniqueid_t* id), (id), get_unique_id(id)) \
  F(P, int, , , _set_attr_uniqueid_args, (int rank, int nranks, const shmemx_uniqueid_t* id, shmemx_init_attr_t* attr), \
    (rank, nranks, id, attr), set_unique_id(rank, nranks, id, attr)) \
  F(P, int, , , _set_attr_mpi_comm_args, (void* mpi_comm, shmemx_init_attr_t* attr), (mpi_comm, attr), \
    set_communicator(mpi_comm, attr)) \
  F(P, int, , , _team_get_uniqueid, (uint64_t* id), (id), new_team_id(id)) \
  F(P, int, , , _team_join, \
    (uint64_t id, int npes, int rank, const shmem_team_config_t* config, long config_mask, shmem_team_t* team), \
    (id, npes, rank, config, config_mask, team), join_team(id, npes, rank, config, config_mask, team)) \
  F(P, void, , , _refresh, (void), (), refresh_views()) \
  F(P, int, , , _cumodule_init, (struct CUmod_st* handle), (handle), attach_module(handle, false)) \
  F(P, int, , , _cumodule_finalize, (struct CUmod_st* handle), (handle), detach_module(handle)) \
  F(P, int, , , _culibrary_init, (struct CUlib_st* handle), (handle), attach_module(handle, true)) \
  F(P, int, , , _culibrary_finalize, (struct CUlib_st* handle), (handle), detach_module(handle))
/* clang-format on */

#endif
