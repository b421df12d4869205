// What CUDA adds to <math.h>: min and max, bit counts, reinterpreting casts and a few fast forms.
#pragma once

#include <math.h>

#define SIMT_MIN_MAX(Result, A, B)                                                                            \
  inline Result min(A a, B b) {                                                                               \
    return static_cast<Result>(b) < static_cast<Result>(a) ? static_cast<Result>(b) : static_cast<Result>(a); \
  }                                                                                                           \
  inline Result max(A a, B b) {                                                                               \
    return static_cast<Result>(a) < static_cast<Result>(b) ? static_cast<Result>(b) : static_cast<Result>(a); \
  }
#define SIMT_INTEGER_MIN_MAX(T)                    \
  SIMT_MIN_MAX(T, T, T)                            \
  SIMT_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  SIMT_MIN_MAX(unsigned T, T, unsigned T)          \
  SIMT_MIN_MAX(unsigned T, unsigned T, T)
#define SIMT_FLOAT_MIN_MAX(Result, A, B)                                                       \
  inline Result min(A a, B b) { return fmin(static_cast<Result>(a), static_cast<Result>(b)); } \
  inline Result max(A a, B b) { return fmax(static_cast<Result>(a), static_cast<Result>(b)); }

inline namespace simt_api {

SIMT_INTEGER_MIN_MAX(int)
SIMT_INTEGER_MIN_MAX(long)
SIMT_INTEGER_MIN_MAX(long long)
SIMT_FLOAT_MIN_MAX(float, float, float)
SIMT_FLOAT_MIN_MAX(double, double, double)
SIMT_FLOAT_MIN_MAX(double, float, double)
SIMT_FLOAT_MIN_MAX(double, double, float)

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(static_cast<unsigned>(bits)); }
inline int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(static_cast<unsigned long long>(bits)); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(1ULL * a * b >> 32); }

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((1ULL * high << 32 | low) >> (shift & 31));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((1ULL * high << 32 | low) << (shift & 31) >> 32);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = 1ULL * high << 32 | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// C23 has these too.
#if !__GLIBC_PREREQ(2, 42)
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
#endif

}  // namespace simt_api

// glibc declares these names and does not export them.
#define __expf expf
#define __logf logf
#define __powf powf
#define __sinf sinf
#define __cosf cosf

#undef SIMT_FLOAT_MIN_MAX
#undef SIMT_INTEGER_MIN_MAX
#undef SIMT_MIN_MAX
