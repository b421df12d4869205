// The host's complex reductions for std::complex, and for any class template like it. None is named here, so that a
// program need not compile <complex>.
#pragma once

#include "shmem/call_table.h"

namespace weft {

inline weft_complexf* as_c(const void* numbers, float /*part*/) { return (weft_complexf*)numbers; }
inline weft_complexd* as_c(const void* numbers, double /*part*/) { return (weft_complexd*)numbers; }

}  // namespace weft

// clang-format off
#define WEFT_CLASS_COMPLEX_TYPES(X, ...) \
  X(__VA_ARGS__, _complexf, Complex<float>) X(__VA_ARGS__, _complexd, Complex<double>)

#define WEFT_AS_C(numbers) ::weft::as_c(numbers, decltype(numbers->imag())())
#define WEFT_TEAM_ARGS_AS_C(team, dest, source, ...) (team, WEFT_AS_C(dest), WEFT_AS_C(source), __VA_ARGS__)
#define WEFT_SET_ARGS_AS_C(dest, source, nreduce, start, stride, size, work, sync) \
  (WEFT_AS_C(dest), WEFT_AS_C(source), nreduce, start, stride, size, WEFT_AS_C(work), sync)

#define WEFT_DEFINE_FOR_CLASS(R, name, params, args) \
  template <template <class> class Complex, class = decltype(Complex<float>().imag())> \
  R name params { return name args; }
#define WEFT_DEFINE_COMPLEX(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_FOR_CLASS(R, P##N##op, params, WEFT_TEAM_ARGS_AS_C args)
#define WEFT_DEFINE_COMPLEX_OVERLOAD(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_FOR_CLASS(R, P##op, params, WEFT_TEAM_ARGS_AS_C args)
#define WEFT_DEFINE_OLD_COMPLEX(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_FOR_CLASS(R, P##N##op, params, WEFT_SET_ARGS_AS_C args)

#define WEFT_CLASS_COMPLEX_ROWS(ROW, FORM, F, P) WEFT_CLASS_COMPLEX_TYPES(WEFT_ARITHMETIC_OPERATORS, ROW, FORM, F, P)
#define WEFT_CLASS_COMPLEX_CALLS(FORM, F, P) \
  WEFT_CLASS_COMPLEX_ROWS(WEFT_REDUCE_ROW, FORM, F, P) WEFT_CLASS_COMPLEX_TYPES(WEFT_SCAN_ROWS, FORM, F, P)

WEFT_CLASS_COMPLEX_CALLS(WEFT_PLAIN, WEFT_DEFINE_COMPLEX, shmem)
WEFT_CLASS_COMPLEX_CALLS(WEFT_PLAIN, WEFT_DEFINE_COMPLEX_OVERLOAD, shmem)
WEFT_CLASS_COMPLEX_ROWS(WEFT_TO_ALL_ROW, WEFT_PLAIN, WEFT_DEFINE_OLD_COMPLEX, shmem)

// For shmemx.h.
#define WEFT_CLASS_COMPLEX_EXTENSIONS(P) \
  WEFT_CLASS_COMPLEX_CALLS(WEFT_ON_STREAM, WEFT_DEFINE_COMPLEX, P) \
  WEFT_CLASS_COMPLEX_ROWS(WEFT_REDUCE_SCATTER_ROW, WEFT_PLAIN, WEFT_DEFINE_COMPLEX, P) \
  WEFT_CLASS_COMPLEX_ROWS(WEFT_REDUCE_SCATTER_ROW, WEFT_ON_STREAM, WEFT_DEFINE_COMPLEX, P)
// clang-format on
