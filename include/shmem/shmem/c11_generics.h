/* C11's type-generic calls. Each picks the typed call by its first pointer, which may follow a context or a team. */
#ifndef WEFT_SHMEM_C11_GENERICS_H
#define WEFT_SHMEM_C11_GENERICS_H

#include "shmem/collective_table.h"
#include "shmem/type_table.h"

/* clang-format off */
#define WEFT_FIRST(first, ...) first
#define WEFT_SECOND(first, second, ...) second

/* Not a function, so that calling it fails to compile, under a name that says why. */
extern const char weft_no_shmem_call_takes_this_type;

#define WEFT_CASE(P, op, N, T) T*: P##N##op, const T*: P##N##op, volatile T*: P##N##op,
#define WEFT_PICK(TYPES, P, op, pointer) \
  _Generic((pointer), TYPES(WEFT_CASE, P, op) default: weft_no_shmem_call_takes_this_type)

#define WEFT_GENERIC(TYPES, op, ...) WEFT_PICK(TYPES, shmem, op, WEFT_FIRST(__VA_ARGS__, 0))(__VA_ARGS__)
#define WEFT_CTX_GENERIC(TYPES, op, ...) \
  _Generic((WEFT_FIRST(__VA_ARGS__, 0)), \
           shmem_ctx_t: WEFT_PICK(TYPES, shmem_ctx, op, WEFT_SECOND(__VA_ARGS__, 0)), \
           default: WEFT_PICK(TYPES, shmem, op, WEFT_FIRST(__VA_ARGS__, 0)))(__VA_ARGS__)

#define shmem_p(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _p, __VA_ARGS__)
#define shmem_g(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _g, __VA_ARGS__)
#define shmem_put(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _put, __VA_ARGS__)
#define shmem_get(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _get, __VA_ARGS__)
#define shmem_put_nbi(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _get_nbi, __VA_ARGS__)
#define shmem_iput(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _iput, __VA_ARGS__)
#define shmem_iget(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _iget, __VA_ARGS__)
#define shmem_ibput(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _ibput, __VA_ARGS__)
#define shmem_ibget(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _ibget, __VA_ARGS__)
#define shmem_put_signal(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) WEFT_CTX_GENERIC(WEFT_RMA_BASE, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) WEFT_CTX_GENERIC(WEFT_EXTENDED_AMO_BASE, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) WEFT_CTX_GENERIC(WEFT_EXTENDED_AMO_BASE, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) WEFT_CTX_GENERIC(WEFT_EXTENDED_AMO_BASE, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) WEFT_CTX_GENERIC(WEFT_EXTENDED_AMO_BASE, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) WEFT_CTX_GENERIC(WEFT_EXTENDED_AMO_BASE, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_add(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) WEFT_CTX_GENERIC(WEFT_AMO_BASE, _atomic_compare_swap_nbi, __VA_ARGS__)

#define shmem_atomic_and(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) WEFT_CTX_GENERIC(WEFT_BITWISE_AMO_BASE, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) WEFT_GENERIC(WEFT_WAIT_BASE, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test, __VA_ARGS__)
#define shmem_test_all(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test_all, __VA_ARGS__)
#define shmem_test_all_vector(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test_all_vector, __VA_ARGS__)
#define shmem_test_any(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test_any, __VA_ARGS__)
#define shmem_test_any_vector(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test_any_vector, __VA_ARGS__)
#define shmem_test_some(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test_some, __VA_ARGS__)
#define shmem_test_some_vector(...) WEFT_GENERIC(WEFT_WAIT_BASE, _test_some_vector, __VA_ARGS__)

#define WEFT_TEAM_GENERIC(TYPES, op, ...) WEFT_PICK(TYPES, shmem, op, WEFT_SECOND(__VA_ARGS__, 0))(__VA_ARGS__)
#define shmem_broadcast(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _broadcast, __VA_ARGS__)
#define shmem_collect(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _collect, __VA_ARGS__)
#define shmem_fcollect(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) WEFT_TEAM_GENERIC(WEFT_RMA_BASE, _min_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) WEFT_TEAM_GENERIC(WEFT_BITWISE_REDUCE_BASE, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) WEFT_TEAM_GENERIC(WEFT_BITWISE_REDUCE_BASE, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) WEFT_TEAM_GENERIC(WEFT_BITWISE_REDUCE_BASE, _xor_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) WEFT_TEAM_GENERIC(WEFT_ARITHMETIC_BASE, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) WEFT_TEAM_GENERIC(WEFT_ARITHMETIC_BASE, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) WEFT_TEAM_GENERIC(WEFT_ARITHMETIC_BASE, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) WEFT_TEAM_GENERIC(WEFT_ARITHMETIC_BASE, _sum_exscan, __VA_ARGS__)

/* Deprecated. */
#define shmem_fetch(...) WEFT_GENERIC(WEFT_EXTENDED_AMO_BASE, _fetch, __VA_ARGS__)
#define shmem_set(...) WEFT_GENERIC(WEFT_EXTENDED_AMO_BASE, _set, __VA_ARGS__)
#define shmem_swap(...) WEFT_GENERIC(WEFT_EXTENDED_AMO_BASE, _swap, __VA_ARGS__)

#define shmem_add(...) WEFT_GENERIC(WEFT_AMO_BASE, _add, __VA_ARGS__)
#define shmem_fadd(...) WEFT_GENERIC(WEFT_AMO_BASE, _fadd, __VA_ARGS__)
#define shmem_inc(...) WEFT_GENERIC(WEFT_AMO_BASE, _inc, __VA_ARGS__)
#define shmem_finc(...) WEFT_GENERIC(WEFT_AMO_BASE, _finc, __VA_ARGS__)
#define shmem_cswap(...) WEFT_GENERIC(WEFT_AMO_BASE, _cswap, __VA_ARGS__)

#define WEFT_FIFTH(first, second, third, fourth, fifth, ...) fifth
#define shmem_signal_set(...) WEFT_FIFTH(__VA_ARGS__, shmem_ctx_signal_set, shmem_signal_set, 0)(__VA_ARGS__)
#define shmem_signal_add(...) WEFT_FIFTH(__VA_ARGS__, shmem_ctx_signal_add, shmem_signal_add, 0)(__VA_ARGS__)
#define shmem_sync(...) WEFT_FIFTH(__VA_ARGS__, shmem_sync, 0, 0, shmem_team_sync, 0)(__VA_ARGS__)
/* clang-format on */

#endif
