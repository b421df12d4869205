// The units in which memory is moved.
#pragma once

#include "weft/platform/annotations.h"
#include "weft/platform/standard.h"

namespace weft {

// The widest single access of a GPU.
struct alignas(16) Quad {
  std::uint64_t low;
  std::uint64_t high;
};

template <std::size_t Bytes>
using Word = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t, std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <class To, class From>
WEFT_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <class T>
WEFT_INLINE Word<sizeof(T)> bits_of(const T& value) {
  return bit_cast<Word<sizeof(T)>>(value);
}

template <class T>
WEFT_INLINE T from_bits(std::uint64_t bits) {
  return bit_cast<T>(static_cast<Word<sizeof(T)>>(bits));
}

WEFT_INLINE std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// A product that sticks at the largest size, which no segment holds, where it would wrap to a small one.
WEFT_INLINE std::size_t bytes_in(std::size_t count, std::size_t size) {
  return size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

}  // namespace weft
