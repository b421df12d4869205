/* Teams and collectives, as rows of the kind that shmem/call_table.h explains. docs/collectives.md describes them. */
#ifndef WEFT_SHMEM_COLLECTIVE_TABLE_H
#define WEFT_SHMEM_COLLECTIVE_TABLE_H

#include "shmem/type_table.h"

/* clang-format off */
#define WEFT_COMPLEX_TYPES(X, ...) X(__VA_ARGS__, _complexf, weft_complexf) X(__VA_ARGS__, _complexd, weft_complexd)

/* The specification's tables of types for reductions. */
#define WEFT_BITWISE_REDUCE_BASE(X, ...) \
  X(__VA_ARGS__, _uchar, unsigned char) X(__VA_ARGS__, _ushort, unsigned short) X(__VA_ARGS__, _int8, int8_t) \
  X(__VA_ARGS__, _int16, int16_t) WEFT_BITWISE_AMO_BASE(X, __VA_ARGS__)
#define WEFT_BITWISE_REDUCE_TYPES(X, ...) \
  WEFT_BITWISE_REDUCE_BASE(X, __VA_ARGS__) X(__VA_ARGS__, _uint8, uint8_t) X(__VA_ARGS__, _uint16, uint16_t) \
  WEFT_UNSIGNED_ALIASES(X, __VA_ARGS__) X(__VA_ARGS__, _size, size_t)
#define WEFT_ARITHMETIC_BASE(...) WEFT_RMA_BASE(__VA_ARGS__) WEFT_COMPLEX_TYPES(__VA_ARGS__)
#define WEFT_ARITHMETIC_TYPES(...) WEFT_RMA_TYPES(__VA_ARGS__) WEFT_COMPLEX_TYPES(__VA_ARGS__)
#define WEFT_OLD_ORDERED_TYPES(X, ...) \
  WEFT_OLD_WAIT_TYPES(X, __VA_ARGS__) WEFT_REAL_TYPES(X, __VA_ARGS__) X(__VA_ARGS__, _longdouble, long double)

/* ---- Moving data. W is empty, or mem. ---- */

#define WEFT_EXCHANGE_ROW(FORM, F, P, N, op, T, bytes, method) \
  FORM(F, P, int, N, op, (shmem_team_t team, T* dest, const T* source, size_t nelems), (team, dest, source, nelems), \
       method(team, dest, source, nelems, bytes))
#define WEFT_MOVING_ROWS(FORM, F, P, N, W, T, bytes) \
  FORM(F, P, int, N, _broadcast##W, (shmem_team_t team, T* dest, const T* source, size_t nelems, int PE_root), \
       (team, dest, source, nelems, PE_root), broadcast(team, dest, source, nelems, bytes, PE_root)) \
  WEFT_EXCHANGE_ROW(FORM, F, P, N, _collect##W, T, bytes, collect) \
  WEFT_EXCHANGE_ROW(FORM, F, P, N, _fcollect##W, T, bytes, fcollect) \
  WEFT_EXCHANGE_ROW(FORM, F, P, N, _alltoall##W, T, bytes, alltoall) \
  FORM(F, P, int, N, _alltoalls##W, \
       (shmem_team_t team, T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
       (team, dest, source, dst, sst, nelems), alltoalls(team, dest, source, dst, sst, nelems, bytes))
#define WEFT_ALLTOALLV_ROW(FORM, F, P, N, W, T, bytes) \
  FORM(F, P, int, N, _alltoallv##W, \
       (shmem_team_t team, T* dest, size_t* dest_counts, size_t dest_nelems, const T* source, \
        const size_t* source_counts), \
       (team, dest, dest_counts, dest_nelems, source, source_counts), \
       alltoallv(team, dest, dest_counts, dest_nelems, source, source_counts, bytes))

#define WEFT_TYPED_MOVING_ROWS(FORM, F, P, N, T) WEFT_MOVING_ROWS(FORM, F, P, N, , T, sizeof(T))
#define WEFT_TYPED_ALLTOALLV_ROW(FORM, F, P, N, T) WEFT_ALLTOALLV_ROW(FORM, F, P, N, , T, sizeof(T))

/* ---- Folds. A ROW is applied for each operator, as ROW(FORM, F, P, N, T, its part of the name, its tag). ---- */

#define WEFT_FOLD_ROW(FORM, F, P, N, op, T, Tag, method) \
  FORM(F, P, int, N, op, (shmem_team_t team, T* dest, const T* source, size_t nelems), (team, dest, source, nelems), \
       method(::weft::collectives::Tag(), team, dest, source, nelems))
#define WEFT_REDUCE_ROW(FORM, F, P, N, T, op, Tag) WEFT_FOLD_ROW(FORM, F, P, N, op##_reduce, T, Tag, reduce)
#define WEFT_REDUCE_SCATTER_ROW(FORM, F, P, N, T, op, Tag) \
  WEFT_FOLD_ROW(FORM, F, P, N, op##_reducescatter, T, Tag, reduce_scatter)
#define WEFT_SCAN_ROWS(FORM, F, P, N, T) \
  WEFT_FOLD_ROW(FORM, F, P, N, _sum_inscan, T, Sum, inscan) WEFT_FOLD_ROW(FORM, F, P, N, _sum_exscan, T, Sum, exscan)

#define WEFT_BITWISE_OPERATORS(ROW, ...) \
  ROW(__VA_ARGS__, _and, And) ROW(__VA_ARGS__, _or, Or) ROW(__VA_ARGS__, _xor, Xor)
#define WEFT_ORDERING_OPERATORS(ROW, ...) ROW(__VA_ARGS__, _max, Maximum) ROW(__VA_ARGS__, _min, Minimum)
#define WEFT_ARITHMETIC_OPERATORS(ROW, ...) ROW(__VA_ARGS__, _sum, Sum) ROW(__VA_ARGS__, _prod, Product)

/* Over the lists that end in K: _TYPES or _BASE. */
#define WEFT_STANDARD_FOLDS(K, ...) \
  WEFT_BITWISE_REDUCE##K(WEFT_BITWISE_OPERATORS, __VA_ARGS__) WEFT_RMA##K(WEFT_ORDERING_OPERATORS, __VA_ARGS__) \
  WEFT_ARITHMETIC##K(WEFT_ARITHMETIC_OPERATORS, __VA_ARGS__)
#define WEFT_REAL_FOLDS(...) WEFT_ORDERING_OPERATORS(__VA_ARGS__) WEFT_ARITHMETIC_OPERATORS(__VA_ARGS__)

#define WEFT_HALF_COLLECTIVE_ROWS(FORM, F, P, N, T) \
  WEFT_MOVING_ROWS(FORM, F, P, N, , T, 2) WEFT_ALLTOALLV_ROW(FORM, F, P, N, , T, 2) WEFT_SCAN_ROWS(FORM, F, P, N, T) \
  WEFT_REAL_FOLDS(WEFT_REDUCE_ROW, FORM, F, P, N, T) WEFT_REAL_FOLDS(WEFT_REDUCE_SCATTER_ROW, FORM, F, P, N, T)

/* ---- Deprecated collectives over an active set. The bodies are members of weft::api::ActiveSet. ---- */

#define WEFT_SET_PARAMS int PE_start, int logPE_stride, int PE_size
#define WEFT_SET_ARGS PE_start, logPE_stride, PE_size

#define WEFT_OLD_ROW(F, P, op, params, args, body) \
  F(P, void, , , op, (WEFT_ITEMS params, WEFT_SET_PARAMS, long* pSync), (WEFT_ITEMS args, WEFT_SET_ARGS, pSync), \
    ActiveSet(WEFT_SET_ARGS, pSync).body)
#define WEFT_OLD_EXCHANGE_ROW(F, P, op, bytes, method) \
  WEFT_OLD_ROW(F, P, op, (void* dest, const void* source, size_t nelems), (dest, source, nelems), \
               method(dest, source, nelems, bytes))
#define WEFT_OLD_MOVING_ROWS(F, P, W, bytes) \
  WEFT_OLD_ROW(F, P, _broadcast##W, (void* dest, const void* source, size_t nelems, int PE_root), \
               (dest, source, nelems, PE_root), broadcast(dest, source, nelems, bytes, PE_root)) \
  WEFT_OLD_EXCHANGE_ROW(F, P, _collect##W, bytes, collect) \
  WEFT_OLD_EXCHANGE_ROW(F, P, _fcollect##W, bytes, fcollect) \
  WEFT_OLD_EXCHANGE_ROW(F, P, _alltoall##W, bytes, alltoall) \
  WEFT_OLD_ROW(F, P, _alltoalls##W, (void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
               (dest, source, dst, sst, nelems), alltoalls(dest, source, dst, sst, nelems, bytes))
#define WEFT_TO_ALL_ROW(FORM, F, P, N, T, op, Tag) \
  FORM(F, P, void, N, op##_to_all, (T* dest, const T* source, int nreduce, WEFT_SET_PARAMS, T* pWrk, long* pSync), \
       (dest, source, nreduce, WEFT_SET_ARGS, pWrk, pSync), \
       ActiveSet(WEFT_SET_ARGS, pSync).reduce(::weft::collectives::Tag(), dest, source, nreduce, pWrk))

/* ---- The lists. ---- */

#define WEFT_TYPED_COLLECTIVES(FORM, F, P, K) \
  WEFT_RMA##K(WEFT_TYPED_MOVING_ROWS, FORM, F, P) WEFT_STANDARD_FOLDS(K, WEFT_REDUCE_ROW, FORM, F, P) \
  WEFT_ARITHMETIC##K(WEFT_SCAN_ROWS, FORM, F, P)
#define WEFT_TEAM_SYNC_ROW(FORM, F, P) FORM(F, P, int, _team, _sync, (shmem_team_t team), (team), team_sync(team))

/* OpenSHMEM's collectives over a team. */
#define WEFT_TEAM_COLLECTIVES(FORM, F, P) \
  WEFT_TEAM_SYNC_ROW(FORM, F, P) WEFT_TYPED_COLLECTIVES(FORM, F, P, _TYPES) WEFT_MOVING_ROWS(FORM, F, P, , mem, void, 1)

/* Those that Weft adds, for P = shmemx. */
#define WEFT_COLLECTIVE_EXTENSIONS(FORM, F, P) \
  FORM(F, P, int, _team, _barrier, (shmem_team_t team), (team), team_barrier(team)) \
  WEFT_STANDARD_FOLDS(_TYPES, WEFT_REDUCE_SCATTER_ROW, FORM, F, P) \
  WEFT_RMA_TYPES(WEFT_TYPED_ALLTOALLV_ROW, FORM, F, P) WEFT_ALLTOALLV_ROW(FORM, F, P, , mem, void, 1) \
  WEFT_HALF_TYPES(WEFT_HALF_COLLECTIVE_ROWS, FORM, F, P)

/* The standard ones, on the host and for any group in a kernel. */
#define WEFT_COLLECTIVE_CALLS(F, P) \
  F(P, void, , , _barrier_all, (void), (), barrier_all()) \
  F(P, void, , , _sync_all, (void), (), sync_all()) \
  WEFT_TEAM_COLLECTIVES(WEFT_PLAIN, F, P)

/* All of them on a stream, for P = shmemx. */
#define WEFT_STREAM_COLLECTIVES(F, P) \
  F(P, void, , , _barrier_all_on_stream, (struct CUstream_st* stream), (stream), barrier_all()) \
  F(P, void, , , _sync_all_on_stream, (struct CUstream_st* stream), (stream), sync_all()) \
  WEFT_TEAM_COLLECTIVES(WEFT_ON_STREAM, F, P) WEFT_COLLECTIVE_EXTENSIONS(WEFT_ON_STREAM, F, P)

/* Those that C++ also has as overloads of P##op. */
#define WEFT_GENERIC_COLLECTIVES(F, P) WEFT_TEAM_SYNC_ROW(WEFT_PLAIN, F, P) WEFT_TYPED_COLLECTIVES(WEFT_PLAIN, F, P, _BASE)

/* On the host and in kernels. */
#define WEFT_TEAM_QUERIES(F, P) \
  F(P, int, , , _team_my_pe, (shmem_team_t team), (team), team_my_pe(team)) \
  F(P, int, , , _team_n_pes, (shmem_team_t team), (team), team_n_pes(team)) \
  F(P, int, , , _team_translate_pe, (shmem_team_t src_team, int src_pe, shmem_team_t dest_team), \
    (src_team, src_pe, dest_team), team_translate_pe(src_team, src_pe, dest_team)) \
  F(P, void*, , , _team_ptr, (shmem_team_t team, const void* dest, int pe), (team, dest, pe), \
    team_ptr(team, dest, pe)) \
  F(P, int, , , _team_get_config, (shmem_team_t team, long config_mask, shmem_team_config_t* config), \
    (team, config_mask, config), team_get_config(team, config_mask, config))

/* On the host only. */
#define WEFT_TEAM_HOST_CALLS(F, P) \
  F(P, int, , , _team_split_strided, \
    (shmem_team_t parent_team, int PE_start, int PE_stride, int PE_size, const shmem_team_config_t* config, \
     long config_mask, shmem_team_t* new_team), \
    (parent_team, PE_start, PE_stride, PE_size, config, config_mask, new_team), \
    split_strided(parent_team, PE_start, PE_stride, PE_size, config, config_mask, new_team)) \
  F(P, int, , , _team_split_2d, \
    (shmem_team_t parent_team, int xrange, const shmem_team_config_t* xaxis_config, long xaxis_mask, \
     shmem_team_t* xaxis_team, const shmem_team_config_t* yaxis_config, long yaxis_mask, shmem_team_t* yaxis_team), \
    (parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, yaxis_mask, yaxis_team), \
    split_2d(parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, yaxis_mask, yaxis_team)) \
  F(P, void, , , _team_destroy, (shmem_team_t team), (team), destroy_team(team)) \
  F(P, int, , , _team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t* ctx), (team, options, ctx), \
    create_context(team, options, ctx))

#define WEFT_ACTIVE_SET_CALLS(F, P) \
  F(P, void, , , _barrier, (WEFT_SET_PARAMS, long* pSync), (WEFT_SET_ARGS, pSync), \
    ActiveSet(WEFT_SET_ARGS, pSync).barrier()) \
  F(P, void, , , _sync, (WEFT_SET_PARAMS, long* pSync), (WEFT_SET_ARGS, pSync), ActiveSet(WEFT_SET_ARGS, pSync).sync()) \
  WEFT_OLD_MOVING_ROWS(F, P, 32, 4) WEFT_OLD_MOVING_ROWS(F, P, 64, 8) \
  WEFT_OLD_WAIT_TYPES(WEFT_BITWISE_OPERATORS, WEFT_TO_ALL_ROW, WEFT_PLAIN, F, P) \
  WEFT_OLD_ORDERED_TYPES(WEFT_REAL_FOLDS, WEFT_TO_ALL_ROW, WEFT_PLAIN, F, P) \
  WEFT_COMPLEX_TYPES(WEFT_ARITHMETIC_OPERATORS, WEFT_TO_ALL_ROW, WEFT_PLAIN, F, P)
/* clang-format on */

#endif
