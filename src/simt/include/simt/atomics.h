// CUDA's atomic functions, for the types that CUDA has them for. Every scope is the whole machine.
#pragma once

#include "thread.h"

namespace simt {

// Replaces *word by next(*word), and returns what it held. An atomic that changes nothing is a thread polling.
template <class T, class Next>
T update(T* word, Next next) {
  count_poll();
  T old;
  __atomic_load(word, &old, __ATOMIC_ACQUIRE);
  for (;;) {
    T value = next(old);
    if (__builtin_memcmp(&value, &old, sizeof(T)) == 0) return old;  // NOLINT(bugprone-suspicious-memory-comparison)
    if (__atomic_compare_exchange(word, &old, &value, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) break;
  }
  note_progress();
  return old;
}

// Addition that wraps, as a GPU's does.
template <class T>
T wrapping_sum(T a, T b) {
  __builtin_add_overflow(a, b, &a);
  return a;
}

}  // namespace simt

#define SIMT_ATOMIC_IN_SCOPE(name, T, next, ...)                                  \
  inline T name(T* word, __VA_ARGS__) {                                           \
    return simt::update(word, [=]([[maybe_unused]] T old) -> T { return next; }); \
  }
#define SIMT_ATOMIC(name, T, next, ...)                    \
  SIMT_ATOMIC_IN_SCOPE(name, T, next, __VA_ARGS__)         \
  SIMT_ATOMIC_IN_SCOPE(name##_block, T, next, __VA_ARGS__) \
  SIMT_ATOMIC_IN_SCOPE(name##_system, T, next, __VA_ARGS__)
#define SIMT_ORDER_AND_BIT_ATOMICS(T)                           \
  SIMT_ATOMIC(atomicMin, T, value < old ? value : old, T value) \
  SIMT_ATOMIC(atomicMax, T, value > old ? value : old, T value) \
  SIMT_ATOMIC(atomicAnd, T, (old & value), T value)             \
  SIMT_ATOMIC(atomicOr, T, old | value, T value)                \
  SIMT_ATOMIC(atomicXor, T, old ^ value, T value)
#define SIMT_INTEGER_ATOMICS(T)                                      \
  SIMT_ORDER_AND_BIT_ATOMICS(T)                                      \
  SIMT_ATOMIC(atomicAdd, T, simt::wrapping_sum(old, value), T value) \
  SIMT_ATOMIC(atomicExch, T, value, T value)                         \
  SIMT_ATOMIC(atomicCAS, T, old == expected ? value : old, T expected, T value)

inline namespace simt_api {

SIMT_INTEGER_ATOMICS(int)
SIMT_INTEGER_ATOMICS(unsigned)
SIMT_INTEGER_ATOMICS(unsigned long long)
SIMT_ORDER_AND_BIT_ATOMICS(long long)
SIMT_ATOMIC(atomicSub, int, static_cast<int>(static_cast<unsigned>(old) - static_cast<unsigned>(value)), int value)
SIMT_ATOMIC(atomicSub, unsigned, old - value, unsigned value)
SIMT_ATOMIC(atomicInc, unsigned, old >= limit ? 0 : old + 1, unsigned limit)
SIMT_ATOMIC(atomicDec, unsigned, old == 0 || old > limit ? limit : old - 1, unsigned limit)
SIMT_ATOMIC(atomicCAS, unsigned short, old == expected ? value : old, unsigned short expected, unsigned short value)
SIMT_ATOMIC(atomicExch, float, value, float value)
SIMT_ATOMIC(atomicAdd, float, old + value, float value)
SIMT_ATOMIC(atomicAdd, double, old + value, double value)

}  // namespace simt_api

#undef SIMT_INTEGER_ATOMICS
#undef SIMT_ORDER_AND_BIT_ATOMICS
#undef SIMT_ATOMIC
#undef SIMT_ATOMIC_IN_SCOPE
