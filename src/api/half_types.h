// CUDA's 16-bit reals as the library sees them: bits, which are passed and returned as the real types are.
#pragma once

#include <cstdint>

struct __half {
  std::uint16_t bits;
};

struct __nv_bfloat16 {
  std::uint16_t bits;
};
