// What half and bfloat16 share: 16 bits that round to nearest even, with arithmetic done in float.
#pragma once

#include <stdint.h>

#include <type_traits>

#include "atomics.h"
#include "maths.h"

namespace simt {

template <int FractionBits>
struct Format16 {
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr unsigned one = 1U << FractionBits;  // the leading bit, which is not stored
  static constexpr unsigned sign = 0x8000;
  static constexpr unsigned infinity = sign - one;
  static constexpr unsigned not_a_number = 0x7fff;

  static uint16_t encode(double value) {
    if (isnan(value)) return not_a_number;
    const double magnitude = fabs(value);
    const int exponent = max(ilogb(magnitude), 1 - bias);
    unsigned bits = infinity;
    if (exponent <= bias) {
      // The leading bit, and a carry out of the rounding, add themselves to the exponent's field.
      bits = static_cast<unsigned>(exponent + bias - 1) * one +
             static_cast<unsigned>(rint(scalbn(magnitude, FractionBits - exponent)));
    }
    return static_cast<uint16_t>(signbit(value) ? bits | sign : bits);
  }

  static float decode(uint16_t bits) {
    const unsigned rest = bits & ~sign;
    const int field = static_cast<int>(rest / one);
    float magnitude = rest == infinity ? INFINITY : NAN;
    if (rest < infinity) {
      magnitude =
          scalbnf(static_cast<float>(field == 0 ? rest : rest % one + one), max(field, 1) - bias - FractionBits);
    }
    return bits & sign ? -magnitude : magnitude;
  }
};

}  // namespace simt

#define SIMT_SMALL_FLOAT_OPERATOR(T, op, name)                                                            \
  inline T operator op(const T& a, const T& b) { return static_cast<float>(a) op static_cast<float>(b); } \
  inline T& operator op##=(T& a, const T& b) { return a = a op b; }                                       \
  inline T name(T a, T b) { return a op b; }
#define SIMT_SMALL_FLOAT_COMPARISON(T, op, name)                                                             \
  inline bool operator op(const T& a, const T& b) { return static_cast<float>(a) op static_cast<float>(b); } \
  inline bool name(T a, T b) { return !isunordered(static_cast<float>(a), static_cast<float>(b)) && a op b; }

// Defines the type T and its pair T2. `word` is how CUDA spells it in the names of conversions.
#define SIMT_SMALL_FLOAT(T, word, fraction_bits)                                                \
  struct T {                                                                                    \
    uint16_t __x;                                                                               \
    T() = default;                                                                              \
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>             \
    T(Number value) : __x(simt::Format16<fraction_bits>::encode(static_cast<double>(value))) {} \
    operator float() const { return simt::Format16<fraction_bits>::decode(__x); }               \
  };                                                                                            \
  struct alignas(4) T##2 {                                                                      \
    T x, y;                                                                                     \
  };                                                                                            \
  SIMT_SMALL_FLOAT_OPERATOR(T, +, __hadd)                                                       \
  SIMT_SMALL_FLOAT_OPERATOR(T, -, __hsub)                                                       \
  SIMT_SMALL_FLOAT_OPERATOR(T, *, __hmul)                                                       \
  SIMT_SMALL_FLOAT_OPERATOR(T, /, __hdiv)                                                       \
  SIMT_SMALL_FLOAT_COMPARISON(T, <, __hlt)                                                      \
  SIMT_SMALL_FLOAT_COMPARISON(T, >=, __hge)                                                     \
  SIMT_SMALL_FLOAT_COMPARISON(T, >, __hgt)                                                      \
  SIMT_SMALL_FLOAT_COMPARISON(T, <=, __hle)                                                     \
  SIMT_SMALL_FLOAT_COMPARISON(T, ==, __heq)                                                     \
  SIMT_SMALL_FLOAT_COMPARISON(T, !=, __hne)                                                     \
  inline T operator-(const T& a) { return -static_cast<float>(a); }                             \
  inline T __hneg(T a) { return -a; }                                                           \
  inline T __habs(T a) { return fabsf(a); }                                                     \
  inline T __hmin(T a, T b) { return fminf(a, b); }                                             \
  inline T __hmax(T a, T b) { return fmaxf(a, b); }                                             \
  inline T __hfma(T a, T b, T c) {                                                              \
    return fma(static_cast<double>(a), static_cast<double>(b), static_cast<double>(c));         \
  }                                                                                             \
  inline bool __hisnan(T a) { return isnan(static_cast<float>(a)); }                            \
  inline T##2 __hadd2(T##2 a, T##2 b) { return {a.x + b.x, a.y + b.y}; }                        \
  inline T##2 __hmul2(T##2 a, T##2 b) { return {a.x * b.x, a.y * b.y}; }                        \
  inline T __float2##word(float value) { return value; }                                        \
  inline T __float2##word##_rn(float value) { return value; }                                   \
  inline T __double2##word(double value) { return value; }                                      \
  inline T __int2##word##_rn(int value) { return value; }                                       \
  inline float __##word##2float(T value) { return value; }                                      \
  inline unsigned short __##word##_as_ushort(T value) { return value.__x; }                     \
  inline T __ushort_as_##word(unsigned short bits) { return __builtin_bit_cast(T, bits); }      \
  inline T atomicAdd(T* sum, T term) {                                                          \
    const auto add = [=](uint16_t old) { return (__ushort_as_##word(old) + term).__x; };        \
    return __ushort_as_##word(simt::update(&sum->__x, add));                                    \
  }
