// The words that every layer uses for a remote operation.
#pragma once

#include "weft/platform/standard.h"

namespace weft {

enum class Segment : std::uint8_t { globals, host_heap, gpu_heap };
inline constexpr int kSegments = 3;

// Symmetric memory by a name that holds on every PE.
struct Place {
  Segment segment;
  std::uint64_t offset;
};

enum class AtomicOp : std::uint8_t { fetch, set, swap, compare_swap, add, bit_and, bit_or, bit_xor, float_add };

// An atomic on a word of `width` bytes (4 or 8; 2 for fetch, set, swap and the float_add of a half). Values are the
// word's bits, zero-extended.
struct Atomic {
  AtomicOp op;
  std::uint8_t width;
  std::uint64_t operand;
  std::uint64_t expected;  // compare_swap only
};

// `count` blocks of `block` bytes, whose starts are a stride apart, in bytes, on each side.
struct Strides {
  std::uint64_t block;
  std::uint64_t count;
  std::int64_t to;
  std::int64_t from;
};

}  // namespace weft
