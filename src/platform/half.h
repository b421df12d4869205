// IEEE binary16 on a CPU, for which not every compiler has a type.
#pragma once

#include "weft/platform/words.h"

namespace weft::platform {

inline float half_to_float(std::uint16_t half) {
  // In a float's place, the exponent is 112 too low; scaling mends that, and subnormals with it.
  const std::uint32_t magnitude = (half & 0x7fffU) << 13;
  const std::uint32_t bits =
      (half & 0x7c00) == 0x7c00 ? magnitude | 0x7f800000 : bits_of(bit_cast<float>(magnitude) * 0x1p112F);
  return bit_cast<float>(bits | (half & 0x8000U) << 16);
}

// Rounds to nearest, ties to even.
inline std::uint16_t float_to_half(float value) {
  const std::uint32_t sign = bits_of(value) >> 16 & 0x8000;
  const std::uint32_t magnitude = bits_of(value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return sign | 0x7fff;
  if (magnitude >= bits_of(0x1p16F)) return sign | 0x7c00;
  // A subnormal counts in steps of 2^-24, as the floats just above a half do.
  if (magnitude < bits_of(0x1p-14F)) return sign | (bits_of(bit_cast<float>(magnitude) + 0.5F) - bits_of(0.5F));
  return sign | (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

}  // namespace weft::platform
