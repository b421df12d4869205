// The library's side of shmem/inline_calls.h.
#include "shmem/inline_calls.h"

#include "pshmem.h"
#include "weft/api/host_calls.h"

// By the standard name, which is a profiling tool's function if there is one.
#define WEFT_FORWARD(R, N, op, T, params, args, ...) \
  extern "C" WEFT_EXPORT R##_TYPE(T) weft_call##N##op params { return shmem##N##op args; }
WEFT_INLINE_CALLS(WEFT_FORWARD)
WEFT_INLINE_COPIES(WEFT_FORWARD)

namespace weft::api {

bool inline_calls_are_replaced() {
  struct Pair {
    void* standard;
    void* profiling;
  };
#define WEFT_PAIR(R, N, op, ...) {reinterpret_cast<void*>(&shmem##N##op), reinterpret_cast<void*>(&pshmem##N##op)},
  // Volatile, or the compiler would take functions of different names to be different.
  static const volatile Pair kPairs[] = {WEFT_INLINE_CALLS(WEFT_PAIR) WEFT_INLINE_COPIES(WEFT_PAIR)};
  for (const volatile Pair& pair : kPairs) {
    if (pair.standard != pair.profiling) return true;
  }
  return false;
}

}  // namespace weft::api
