// What a kernel's two ways to a far PE share: the command ring, and a ConnectX card.
#pragma once

#include "weft/device/port.h"
#include "weft/device/unit.h"
#include "weft/wire/ring.h"

namespace weft::device {

using wire::Order;

WEFT_INLINE std::uint64_t heap_offset(const void* address) { return WEFT_WINDOW_OFFSET(view.heap, address); }

// A local operand in the heap is taken from there, unless it is so short that a slot saves a wait. Any other, which no
// card knows, goes through slots.
WEFT_INLINE bool is_lent(const Transfer& request) {
  return heap_offset(request.local()) < view.heap.extent &&
         (request.bytes > wire::kBounceBytes || (request.way == Direction::get && !request.blocking));
}

WEFT_INLINE unsigned queue_of(shmem_ctx_t ctx) { return 1 + address_of(ctx) % wire::kContextQueues; }

template <class Unit, Direction Way>
WEFT_INLINE void copy_units(char* local, char* bounce, unsigned bytes) {
  using Platform = platform::Device;
  WEFT_KEEP_ROLLED
  for (unsigned at = 0; at < bytes; at += sizeof(Unit)) {
    if constexpr (Way == Direction::put)
      Platform::store(bounce + at, Platform::load<Unit>(local + at));
    else
      Platform::store(local + at, Platform::load_remote<Unit>(bounce + at));
  }
}

// Moves up to kBounceBytes. Unlike Copier, it keeps few registers.
template <Direction Way>
WEFT_INLINE void copy_bounced(char* local, char* bounce, unsigned bytes) {
  const unsigned bits = address_of(local) | bytes;
  if (bits % sizeof(Quad) == 0)
    copy_units<Quad, Way>(local, bounce, bytes);
  else if (bits % 4 == 0)
    copy_units<Word<4>, Way>(local, bounce, bytes);
  else
    copy_units<Word<1>, Way>(local, bounce, bytes);
}

}  // namespace weft::device
