// What a CUDA thread knows of itself and its block: indices, barriers, fences, sleep, shared memory and failure.
#pragma once

// Kernels' asserts end the kernel, not the process. A C name, as <assert.h> declares it again at each inclusion.
#define __assert_fail simt_assert_fail
#include <assert.h>

#include "vector_types.h"

// Every switch of fibres writes threadIdx, so these must not cost a call to find.
#define SIMT_PER_THREAD __attribute__((tls_model("initial-exec"))) __thread

#pragma GCC visibility push(default)
extern "C" __attribute__((noreturn)) void simt_assert_fail(const char*, const char*, unsigned, const char*) noexcept;

// Outside the namespace, where gdb finds them by name. libcudart has no such symbols.
extern SIMT_PER_THREAD uint3 threadIdx;
extern SIMT_PER_THREAD uint3 blockIdx;
extern SIMT_PER_THREAD dim3 blockDim;
extern SIMT_PER_THREAD dim3 gridDim;

inline namespace simt_api {
// 32, or 64 by WEFT_WARP_SIZE. As in CUDA, it is no constant expression.
extern const int warpSize;

void __nanosleep(unsigned nanoseconds);
[[noreturn]] void __trap();
long long clock64();
unsigned __isShared(const void* pointer);
unsigned __isLocal(const void* pointer);
}  // namespace simt_api

namespace simt {

struct Pace {
  bool in_kernel;
  bool progressed;  // since the block last asked whether it is idle
  unsigned polls;   // atomics and fences since this thread last gave way
};
extern SIMT_PER_THREAD Pace pace;

struct BarrierVote {
  unsigned yes;
  unsigned no;
};
BarrierVote sync_block(bool vote);
void sync_grid();
bool grid_is_cooperative();
void* dynamic_shared_memory();

}  // namespace simt
#pragma GCC visibility pop

namespace simt {

inline bool in_kernel() { return pace.in_kernel; }

// Says that a wait has ended, so that a run of short waits is not taken for a long one, in which the block would sleep.
inline void note_progress() { pace.progressed = true; }

// Called by what a thread may spin on, so that the thread it waits for gets to run.
inline void count_poll() {
  constexpr unsigned polls_per_turn = 32;
  if (++pace.polls >= polls_per_turn) __nanosleep(0);
}

// The rewriter puts this in loops that may be spinning on a volatile variable.
constexpr void count_loop() {
  if (!__builtin_is_constant_evaluated() && in_kernel()) count_poll();
}

inline unsigned rank_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

// Initialises the reference that an `extern __shared__` array becomes.
struct DynamicShared {
  template <class Array>
  operator Array&() const {
    return *static_cast<Array*>(dynamic_shared_memory());
  }
};

}  // namespace simt

inline namespace simt_api {

inline void __syncthreads() { simt::sync_block(false); }
inline int __syncthreads_count(int predicate) { return static_cast<int>(simt::sync_block(predicate != 0).yes); }
inline int __syncthreads_and(int predicate) { return simt::sync_block(predicate != 0).no == 0; }
inline int __syncthreads_or(int predicate) { return simt::sync_block(predicate != 0).yes != 0; }

// A block's threads share one OS thread, so only the compiler could reorder them.
inline void __threadfence_block() {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  simt::count_poll();
}
inline void __threadfence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  simt::count_poll();
}
inline void __threadfence_system() { __threadfence(); }

inline unsigned __isGlobal(const void* pointer) { return !__isLocal(pointer) && !__isShared(pointer); }

template <class T>
T __ldg(const T* from) {
  return *from;
}

}  // namespace simt_api
