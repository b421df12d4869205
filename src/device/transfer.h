// Put and get.
#pragma once

#include "weft/device/port.h"

namespace weft::device {

// Does this thread's share of a transfer by its own loads and stores, or says that it cannot. All threads of a group
// say the same.
template <Direction Way, class Port>
WEFT_INLINE bool copy_directly(const Port& port, Share share, const Transfer& request) {
  if (request.bytes == 0) return true;
  char* const peer = port.locate(request.symmetric(), request.bytes, request.pe);
  if (peer == nullptr || !port.reaches(request.local())) return false;
  Copier<typename Port::Platform, Way>::contiguous(
      share, Way == Direction::put ? peer : static_cast<char*>(request.to),
      Way == Direction::put ? static_cast<const char*>(request.from) : peer, request.bytes);
  return true;
}

template <Direction Way, class Port, class Group>
WEFT_INLINE void transfer(const Port& port, Group group, void* dest, const void* source, std::size_t bytes, int pe,
                          bool blocking) {
  const Transfer request{Way, blocking, pe, dest, source, bytes};
  group.sync();
  if (!copy_directly<Way>(port, share_of(group), request)) port.transfer(group, request);
  group.sync();
}

template <Direction Way, class Port, class Group>
WEFT_INLINE void transfer_strided(const Port& port, Group group, void* dest, const void* source, const Strides& strides,
                                  int pe) {
  const Transfer request{Way, true, pe, dest, source, strides.block};
  group.sync();
  if (strides.block != 0 && strides.count != 0) {
    // With a negative stride, the range on the PE starts at the last block.
    const std::int64_t stride = Way == Direction::put ? strides.to : strides.from;
    const std::size_t reach = bytes_in(strides.count - 1, stride < 0 ? -static_cast<std::size_t>(stride) : stride);
    const std::size_t before = stride < 0 ? reach : 0;
    const std::size_t span = reach > SIZE_MAX - strides.block ? SIZE_MAX : reach + strides.block;
    char* const lowest = port.locate(reinterpret_cast<void*>(address_of(request.symmetric()) - before), span, pe);
    if (lowest != nullptr && port.reaches(request.local())) {
      Copier<typename Port::Platform, Way>::strided(
          share_of(group), Way == Direction::put ? lowest + before : static_cast<char*>(dest),
          Way == Direction::put ? static_cast<const char*>(source) : lowest + before, strides);
    } else {
      port.transfer_strided(group, request, strides);
    }
  }
  group.sync();
}

template <class Port, class T>
WEFT_INLINE void put_value(const Port& port, T* dest, Same<T> value, int pe) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    transfer<Direction::put>(port, Thread(), dest, &value, sizeof(T), pe, true);
  } else if (char* const peer = port.locate_word(dest, sizeof(T), pe)) {
    Port::Platform::store_relaxed(reinterpret_cast<Word<sizeof(T)>*>(peer), bits_of(value));
  } else {
    port.put_value(dest, bits_of(value), sizeof(T), pe);
  }
}

template <class Port, class T>
WEFT_INLINE T get_value(const Port& port, const T* source, int pe) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    T value{};
    transfer<Direction::get>(port, Thread(), &value, source, sizeof(T), pe, true);
    return value;
  } else if (const char* const peer = port.locate_word(source, sizeof(T), pe)) {
    return from_bits<T>(Port::Platform::load_relaxed(reinterpret_cast<const Word<sizeof(T)>*>(peer)));
  } else {
    return from_bits<T>(port.get_value(source, sizeof(T), pe));
  }
}

}  // namespace weft::device
