/* Every call, once. The declarations, the library's entry points, the kernels' forms and the C++ overloads are all
 * made from these rows. A list applies
 *
 *   F(P, result, C, N, op, (parameters), (arguments), body)
 *
 * to each call, whose name is P##C##N##op: `shmem` `_ctx` `_int` `_put`. The body is a member of
 * weft::collectives::Calls, or for WEFT_HOST_CALLS a function of weft::api. */
#ifndef WEFT_SHMEM_CALL_TABLE_H
#define WEFT_SHMEM_CALL_TABLE_H

#include "shmem/collective_table.h"
#include "shmem/type_table.h"

/* clang-format off */
#define WEFT_ITEMS(...) __VA_ARGS__

/* Rows are written for a FORM: the call alone, its twin that takes a context, or both. */
#define WEFT_PLAIN(F, P, R, N, op, params, args, body) F(P, R, , N, op, params, args, body)
#define WEFT_CTX_ONLY(F, P, R, N, op, params, args, body) \
  F(P, R, _ctx, N, op, (shmem_ctx_t ctx, WEFT_ITEMS params), (ctx, WEFT_ITEMS args), in(ctx).body)
#define WEFT_WITH_CTX(...) WEFT_PLAIN(__VA_ARGS__) WEFT_CTX_ONLY(__VA_ARGS__)

/* Or the call as work on a stream, whose body is a member of weft::api::StreamCalls. */
#define WEFT_ON_STREAM(F, P, R, N, op, params, args, body) \
  F(P, R, , N, op##_on_stream, (WEFT_ITEMS params, struct CUstream_st* stream), (WEFT_ITEMS args, stream), body)

/* ---- Put and get. W is what the untyped calls have in their names: 8 to 128, or mem. ---- */

#define WEFT_TRANSFER_ROW(FORM, F, P, N, op, T, bytes, method) \
  FORM(F, P, void, N, op, (T* dest, const T* source, size_t nelems, int pe), (dest, source, nelems, pe), \
       method(dest, source, nelems, bytes, pe))
#define WEFT_PUT_SIGNAL_ROW(FORM, F, P, N, op, T, bytes, method) \
  FORM(F, P, void, N, op, \
       (T* dest, const T* source, size_t nelems, uint64_t* sig_addr, uint64_t signal, int sig_op, int pe), \
       (dest, source, nelems, sig_addr, signal, sig_op, pe), \
       method(dest, source, nelems, bytes, sig_addr, signal, sig_op, pe))
#define WEFT_CONTIGUOUS_ROWS(FORM, F, P, N, W, T, bytes) \
  WEFT_TRANSFER_ROW(FORM, F, P, N, _put##W, T, bytes, put) \
  WEFT_TRANSFER_ROW(FORM, F, P, N, _get##W, T, bytes, get) \
  WEFT_TRANSFER_ROW(FORM, F, P, N, _put##W##_nbi, T, bytes, put_nbi) \
  WEFT_TRANSFER_ROW(FORM, F, P, N, _get##W##_nbi, T, bytes, get_nbi) \
  WEFT_PUT_SIGNAL_ROW(FORM, F, P, N, _put##W##_signal, T, bytes, put_signal) \
  WEFT_PUT_SIGNAL_ROW(FORM, F, P, N, _put##W##_signal_nbi, T, bytes, put_signal_nbi)

#define WEFT_STRIDED_PAIR(FORM, F, P, N, elements, blocks, T, bytes, method) \
  FORM(F, P, void, N, elements, (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
       (dest, source, dst, sst, nelems, pe), method(dest, source, dst, sst, 1, nelems, bytes, pe)) \
  FORM(F, P, void, N, blocks, \
       (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe), \
       (dest, source, dst, sst, bsize, nblocks, pe), method(dest, source, dst, sst, bsize, nblocks, bytes, pe))
#define WEFT_STRIDED_ROWS(FORM, F, P, N, W, T, bytes) \
  WEFT_STRIDED_PAIR(FORM, F, P, N, _iput##W, _ibput##W, T, bytes, put_strided) \
  WEFT_STRIDED_PAIR(FORM, F, P, N, _iget##W, _ibget##W, T, bytes, get_strided)

#define WEFT_TYPED_TRANSFER_ROWS(FORM, F, P, N, T) \
  WEFT_CONTIGUOUS_ROWS(FORM, F, P, N, , T, sizeof(T)) WEFT_STRIDED_ROWS(FORM, F, P, N, , T, sizeof(T))
#define WEFT_SIZED_TRANSFER_ROWS(FORM, F, P, W, bytes) \
  WEFT_CONTIGUOUS_ROWS(FORM, F, P, , W, void, bytes) WEFT_STRIDED_ROWS(FORM, F, P, , W, void, bytes)
#define WEFT_TRANSFER_CALLS(FORM, F, P) \
  WEFT_RMA_TYPES(WEFT_TYPED_TRANSFER_ROWS, FORM, F, P) \
  WEFT_SIZES(WEFT_SIZED_TRANSFER_ROWS, FORM, F, P) \
  WEFT_CONTIGUOUS_ROWS(FORM, F, P, , mem, void, 1)

#define WEFT_VALUE_ROWS(FORM, F, P, N, T) \
  FORM(F, P, void, N, _p, (T* dest, T value, int pe), (dest, value, pe), put_value(dest, value, pe)) \
  FORM(F, P, T, N, _g, (const T* source, int pe), (source, pe), get_value(source, pe))

/* ---- Atomics. A deprecated name is the same row under another op, for every type, as in Sandia OpenSHMEM. ---- */

#define WEFT_OP(name) ::weft::AtomicOp::name

#define WEFT_UPDATE_ROW(FORM, F, P, N, op, T, amo) \
  FORM(F, P, void, N, op, (T* dest, T value, int pe), (dest, value, pe), update(amo, dest, value, pe))
#define WEFT_FETCH_UPDATE_ROW(FORM, F, P, N, op, T, amo) \
  FORM(F, P, T, N, op, (T* dest, T value, int pe), (dest, value, pe), fetch_update(amo, dest, value, {}, pe))
#define WEFT_FETCH_ROW(FORM, F, P, N, op, T) \
  FORM(F, P, T, N, op, (const T* source, int pe), (source, pe), fetch_update(WEFT_OP(fetch), source, {}, {}, pe))
#define WEFT_INC_ROWS(FORM, F, P, N, op, fetch_op, T) \
  FORM(F, P, void, N, op, (T* dest, int pe), (dest, pe), update(WEFT_OP(add), dest, 1, pe)) \
  FORM(F, P, T, N, fetch_op, (T* dest, int pe), (dest, pe), fetch_update(WEFT_OP(add), dest, 1, {}, pe))
#define WEFT_COMPARE_SWAP_ROW(FORM, F, P, N, op, T) \
  FORM(F, P, T, N, op, (T* dest, T cond, T value, int pe), (dest, cond, value, pe), \
       fetch_update(WEFT_OP(compare_swap), dest, value, cond, pe))

#define WEFT_OPERATION_ROWS(FORM, F, P, N, op, fetch_op, T, amo) \
  WEFT_UPDATE_ROW(FORM, F, P, N, op, T, amo) WEFT_FETCHING_ROWS(FORM, F, P, N, fetch_op, T, amo)
#define WEFT_FETCHING_ROWS(FORM, F, P, N, op, T, amo) \
  WEFT_FETCH_UPDATE_ROW(FORM, F, P, N, op, T, amo) \
  FORM(F, P, void, N, op##_nbi, (T* fetched, T* dest, T value, int pe), (fetched, dest, value, pe), \
       fetch_update_nbi(amo, fetched, dest, value, {}, pe))

#define WEFT_EXTENDED_AMO_ROWS(FORM, F, P, N, T) \
  WEFT_FETCH_ROW(FORM, F, P, N, _atomic_fetch, T) \
  FORM(F, P, void, N, _atomic_fetch_nbi, (T* fetched, const T* source, int pe), (fetched, source, pe), \
       fetch_update_nbi(WEFT_OP(fetch), fetched, source, {}, {}, pe)) \
  WEFT_UPDATE_ROW(FORM, F, P, N, _atomic_set, T, WEFT_OP(set)) \
  WEFT_FETCHING_ROWS(FORM, F, P, N, _atomic_swap, T, WEFT_OP(swap))

#define WEFT_AMO_ROWS(FORM, F, P, N, T) \
  WEFT_OPERATION_ROWS(FORM, F, P, N, _atomic_add, _atomic_fetch_add, T, WEFT_OP(add)) \
  WEFT_INC_ROWS(FORM, F, P, N, _atomic_inc, _atomic_fetch_inc, T) \
  FORM(F, P, void, N, _atomic_fetch_inc_nbi, (T* fetched, T* dest, int pe), (fetched, dest, pe), \
       fetch_update_nbi(WEFT_OP(add), fetched, dest, 1, {}, pe)) \
  WEFT_COMPARE_SWAP_ROW(FORM, F, P, N, _atomic_compare_swap, T) \
  FORM(F, P, void, N, _atomic_compare_swap_nbi, (T* fetched, T* dest, T cond, T value, int pe), \
       (fetched, dest, cond, value, pe), fetch_update_nbi(WEFT_OP(compare_swap), fetched, dest, value, cond, pe))

#define WEFT_BITWISE_AMO_ROWS(FORM, F, P, N, T) \
  WEFT_OPERATION_ROWS(FORM, F, P, N, _atomic_and, _atomic_fetch_and, T, WEFT_OP(bit_and)) \
  WEFT_OPERATION_ROWS(FORM, F, P, N, _atomic_or, _atomic_fetch_or, T, WEFT_OP(bit_or)) \
  WEFT_OPERATION_ROWS(FORM, F, P, N, _atomic_xor, _atomic_fetch_xor, T, WEFT_OP(bit_xor))

#define WEFT_OLD_EXTENDED_AMO_ROWS(FORM, F, P, N, T) \
  WEFT_FETCH_ROW(FORM, F, P, N, _fetch, T) \
  WEFT_UPDATE_ROW(FORM, F, P, N, _set, T, WEFT_OP(set)) \
  WEFT_FETCH_UPDATE_ROW(FORM, F, P, N, _swap, T, WEFT_OP(swap))

#define WEFT_OLD_AMO_ROWS(FORM, F, P, N, T) \
  WEFT_UPDATE_ROW(FORM, F, P, N, _add, T, WEFT_OP(add)) \
  WEFT_FETCH_UPDATE_ROW(FORM, F, P, N, _fadd, T, WEFT_OP(add)) \
  WEFT_INC_ROWS(FORM, F, P, N, _inc, _finc, T) \
  WEFT_COMPARE_SWAP_ROW(FORM, F, P, N, _cswap, T)

/* ---- Waits and tests. V is empty, or _vector where each variable has its own value to compare with. ---- */

#define WEFT_WAIT_ROWS(FORM, F, P, N, T) \
  FORM(F, P, void, N, _wait_until, (T* ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value), \
       wait_until(ivar, cmp, cmp_value)) \
  FORM(F, P, int, N, _test, (T* ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value), test(ivar, cmp, cmp_value))

#define WEFT_OLD_WAIT_ROWS(FORM, F, P, N, T) \
  FORM(F, P, void, N, _wait, (T* ivar, T cmp_value), (ivar, cmp_value), wait_until(ivar, SHMEM_CMP_NE, cmp_value))

#define WEFT_SET_ROW(FORM, F, P, R, N, op, T, VALUE, method) \
  FORM(F, P, R, N, op, (T* ivars, size_t nelems, const int* status, int cmp, VALUE cmp_value), \
       (ivars, nelems, status, cmp, cmp_value), wait_set(ivars, nelems, status, cmp, cmp_value).method())
#define WEFT_SOME_ROW(FORM, F, P, N, op, T, VALUE, method) \
  FORM(F, P, size_t, N, op, (T* ivars, size_t nelems, size_t* indices, const int* status, int cmp, VALUE cmp_value), \
       (ivars, nelems, indices, status, cmp, cmp_value), wait_set(ivars, nelems, status, cmp, cmp_value).method(indices))
#define WEFT_SET_ROWS(FORM, F, P, N, V, T, VALUE) \
  WEFT_SET_ROW(FORM, F, P, void, N, _wait_until_all##V, T, VALUE, wait_all) \
  WEFT_SET_ROW(FORM, F, P, size_t, N, _wait_until_any##V, T, VALUE, wait_any) \
  WEFT_SOME_ROW(FORM, F, P, N, _wait_until_some##V, T, VALUE, wait_some) \
  WEFT_SET_ROW(FORM, F, P, int, N, _test_all##V, T, VALUE, test_all) \
  WEFT_SET_ROW(FORM, F, P, size_t, N, _test_any##V, T, VALUE, test_any) \
  WEFT_SOME_ROW(FORM, F, P, N, _test_some##V, T, VALUE, test_some)
#define WEFT_WAIT_SET_ROWS(FORM, F, P, N, T) \
  WEFT_SET_ROWS(FORM, F, P, N, , T, T) WEFT_SET_ROWS(FORM, F, P, N, _vector, T, const T*)

/* ---- Calls without a type. ---- */

#define WEFT_SIGNAL_ROWS(FORM, F, P) \
  FORM(F, P, void, , _signal_set, (uint64_t* sig_addr, uint64_t signal, int pe), (sig_addr, signal, pe), \
       send_signal(sig_addr, signal, SHMEM_SIGNAL_SET, pe)) \
  FORM(F, P, void, , _signal_add, (uint64_t* sig_addr, uint64_t signal, int pe), (sig_addr, signal, pe), \
       send_signal(sig_addr, signal, SHMEM_SIGNAL_ADD, pe))

#define WEFT_UNTYPED_CALLS(F, P) \
  F(P, int, , , _my_pe, (void), (), my_pe()) \
  F(P, int, , , _n_pes, (void), (), n_pes()) \
  F(P, int, , , _pe_accessible, (int pe), (pe), pe_accessible(pe)) \
  F(P, int, , , _addr_accessible, (const void* addr, int pe), (addr, pe), addr_accessible(addr, pe)) \
  F(P, void*, , , _ptr, (const void* dest, int pe), (dest, pe), ptr(dest, pe)) \
  F(P, void, , , _global_exit, (int status), (status), global_exit(status)) \
  F(P, void, , , _fence, (void), (), fence()) \
  F(P, void, , , _quiet, (void), (), quiet()) \
  F(P, void, _ctx, , _fence, (shmem_ctx_t ctx), (ctx), fence(ctx)) \
  F(P, void, _ctx, , _quiet, (shmem_ctx_t ctx), (ctx), quiet(ctx)) \
  WEFT_WITH_CTX(F, P, void, , _pe_quiet, (const int* target_pes, size_t npes), (target_pes, npes), \
                pe_quiet(target_pes, npes)) \
  WEFT_SIGNAL_ROWS(WEFT_WITH_CTX, F, P) \
  F(P, uint64_t, , , _signal_fetch, (const uint64_t* sig_addr), (sig_addr), signal_fetch(sig_addr)) \
  F(P, uint64_t, , , _signal_wait_until, (uint64_t* sig_addr, int cmp, uint64_t cmp_value), \
    (sig_addr, cmp, cmp_value), signal_wait_until(sig_addr, cmp, cmp_value)) \
  F(P, void, , , _set_lock, (long* lock), (lock), set_lock(lock)) \
  F(P, int, , , _test_lock, (long* lock), (lock), test_lock(lock)) \
  F(P, void, , , _clear_lock, (long* lock), (lock), clear_lock(lock))

/* ---- The lists. ---- */

/* The typed point-to-point calls, over the lists that end in K: _TYPES or _BASE. */
#define WEFT_TYPED_CALLS(F, P, K) \
  WEFT_RMA##K(WEFT_VALUE_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_EXTENDED_AMO##K(WEFT_EXTENDED_AMO_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_AMO##K(WEFT_AMO_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_BITWISE_AMO##K(WEFT_BITWISE_AMO_ROWS, WEFT_WITH_CTX, F, P) \
  WEFT_WAIT##K(WEFT_WAIT_ROWS, WEFT_PLAIN, F, P) \
  WEFT_WAIT##K(WEFT_WAIT_SET_ROWS, WEFT_PLAIN, F, P) \
  WEFT_EXTENDED_AMO##K(WEFT_OLD_EXTENDED_AMO_ROWS, WEFT_PLAIN, F, P) \
  WEFT_AMO##K(WEFT_OLD_AMO_ROWS, WEFT_PLAIN, F, P) \
  WEFT_OLD_WAIT_TYPES(WEFT_OLD_WAIT_ROWS, WEFT_PLAIN, F, P)

/* On the host and in kernels. */
#define WEFT_SHARED_CALLS(F, P) \
  WEFT_TRANSFER_CALLS(WEFT_WITH_CTX, F, P) WEFT_TYPED_CALLS(F, P, _TYPES) WEFT_UNTYPED_CALLS(F, P) \
  WEFT_TEAM_QUERIES(F, P) WEFT_COLLECTIVE_CALLS(F, P)

/* Those that C++ also has as overloads of P##op. */
#define WEFT_GENERIC_CALLS(F, P) \
  WEFT_RMA_BASE(WEFT_TYPED_TRANSFER_ROWS, WEFT_WITH_CTX, F, P) WEFT_TYPED_CALLS(F, P, _BASE) \
  WEFT_GENERIC_COLLECTIVES(F, P)

/* Those that a warp, a block or a grid can make together. */
#define WEFT_GROUP_CALLS(F, P) WEFT_TRANSFER_CALLS(WEFT_PLAIN, F, P) WEFT_COLLECTIVE_CALLS(F, P)

#define WEFT_HOST_CALLS(F, P) \
  F(P, void, , , _init, (void), (), init()) \
  F(P, int, , , _init_thread, (int requested, int* provided), (requested, provided), init_thread(requested, provided)) \
  F(P, void, , , _finalize, (void), (), finalize()) \
  F(P, void, , , _query_thread, (int* provided), (provided), query_thread(provided)) \
  F(P, void, , , _query_initialized, (int* initialized), (initialized), query_initialized(initialized)) \
  F(P, void, , , _info_get_version, (int* major, int* minor), (major, minor), info_get_version(major, minor)) \
  F(P, void, , , _info_get_name, (char* name), (name), info_get_name(name)) \
  F(P, void*, , , _malloc, (size_t nbytes), (nbytes), host_malloc(nbytes)) \
  F(P, void*, , , _malloc_with_hints, (size_t nbytes, long hints), (nbytes, hints), host_malloc(nbytes, hints)) \
  F(P, void*, , , _calloc, (size_t count, size_t nbytes), (count, nbytes), host_calloc(count, nbytes)) \
  F(P, void*, , , _align, (size_t alignment, size_t nbytes), (alignment, nbytes), host_align(alignment, nbytes)) \
  F(P, void*, , , _realloc, (void* block, size_t nbytes), (block, nbytes), reallocate(block, nbytes)) \
  F(P, void, , , _free, (void* block), (block), release(block)) \
  F(P, int, , , _ctx_create, (long options, shmem_ctx_t* ctx), (options, ctx), \
    create_context(SHMEM_TEAM_WORLD, options, ctx)) \
  F(P, void, , , _ctx_destroy, (shmem_ctx_t ctx), (ctx), destroy_context(ctx)) \
  F(P, int, , , _ctx_get_team, (shmem_ctx_t ctx, shmem_team_t* team), (ctx, team), context_team(ctx, team)) \
  F(P, void, , , _ctx_session_start, \
    (shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t* config, long config_mask), \
    (ctx, options, config, config_mask), start_session(ctx, options, config, config_mask)) \
  F(P, void, , , _ctx_session_stop, (shmem_ctx_t ctx), (ctx), stop_session(ctx)) \
  WEFT_TEAM_HOST_CALLS(F, P)

/* The same for P = shmemx. */
#define WEFT_HOST_EXTENSIONS(F, P) \
  F(P, void*, , , _device_malloc, (size_t nbytes), (nbytes), device_malloc(nbytes)) \
  F(P, void*, , , _device_calloc, (size_t count, size_t nbytes), (count, nbytes), device_calloc(count, nbytes)) \
  F(P, void*, , , _device_align, (size_t alignment, size_t nbytes), (alignment, nbytes), \
    device_align(alignment, nbytes))

/* Deprecated calls whose names begin otherwise. P is empty. */
#define WEFT_UNPREFIXED_CALLS(F, P) \
  F(P, void, , , start_pes, (int npes), (npes), start_pes(npes)) \
  F(P, int, , , _my_pe, (void), (), my_pe()) \
  F(P, int, , , _num_pes, (void), (), n_pes()) \
  F(P, void*, , , shmalloc, (size_t nbytes), (nbytes), host_malloc(nbytes)) \
  F(P, void*, , , shmemalign, (size_t alignment, size_t nbytes), (alignment, nbytes), host_align(alignment, nbytes)) \
  F(P, void*, , , shrealloc, (void* block, size_t nbytes), (block, nbytes), reallocate(block, nbytes)) \
  F(P, void, , , shfree, (void* block), (block), release(block))

/* Deprecated functions on long that share their names with generic calls, so that only C declares them. */
#define WEFT_C_ONLY_CALLS(F, P) \
  F(P, void, , , _wait_until, (long* ivar, int cmp, long cmp_value), (ivar, cmp, cmp_value), \
    wait_until(ivar, cmp, cmp_value)) \
  WEFT_OLD_WAIT_ROWS(WEFT_PLAIN, F, P, , long) \
  WEFT_FETCH_UPDATE_ROW(WEFT_PLAIN, F, P, , _swap, long, WEFT_OP(swap))

#define WEFT_DECLARE(P, R, C, N, op, params, args, body) WEFT_EXPORT R P##C##N##op params;
/* clang-format on */

#endif
