// A kernel's end of the command ring, which wire/ring.h explains. Callers have checked the PE and the address.
#pragma once

#include "weft/device/port.h"
#include "weft/device/unit.h"
#include "weft/wire/ring.h"

namespace weft::device {

using wire::CommandHeader;
using wire::Order;

// One thread's turn in the ring.
class Slot {
 public:
  using Platform = platform::Device;

  // Waits until the slot is free. The acquires pair with the engine's release of `freed`, and with its copy's.
  WEFT_INLINE Slot() : ticket_(draw_ticket()) {
    if (ticket_ < Platform::load_acquire(&tickets().freed) + wire::kRingSlots) return;
    std::uint64_t freed = 0;
    while (ticket_ >= (freed = Platform::load_acquire(&ring().freed)) + wire::kRingSlots) Platform::relax();
    Platform::end_wait();
    Platform::store_release(&tickets().freed, freed);
  }

  WEFT_INLINE std::uint64_t ticket() const { return ticket_; }
  WEFT_INLINE char* bounce() const { return ring().bounce[ticket_ % wire::kRingSlots]; }

  // The release pairs with the engine's acquire of the header. It also covers a source in the heap.
  WEFT_INLINE void post(CommandHeader header, std::uint64_t remote, std::uint64_t operand, std::uint64_t extra) const {
    Platform::store(&command().remote, Quad{remote, operand});
    Platform::store(&command().extra, extra);
    publish(header);
  }

  // Pairs with the engine's release of its answer.
  WEFT_INLINE void wait() const {
    while (CommandHeader{Platform::load_acquire(&command().header)}.order() != Order::answered) Platform::relax();
    Platform::end_wait();
  }

  // The release keeps the reads of the answer before the slot's next use.
  WEFT_INLINE void give_up() const { publish(CommandHeader::make(Order::collected)); }

  WEFT_INLINE static wire::Tickets& tickets() { return *view.tickets; }

 private:
  WEFT_INLINE static wire::Ring& ring() { return *view.ring; }
  WEFT_INLINE wire::Command& command() const { return ring().commands[ticket_ % wire::kRingSlots]; }

  WEFT_INLINE void publish(CommandHeader header) const {
    Platform::store_release(&command().header, header.stamped(ticket_));
  }

  // The assembler makes this one atomic for all the lanes of a warp that are here, in fewer registers than a vote and
  // a shuffle written out would take.
  WEFT_INLINE static std::uint64_t draw_ticket() {
    return Platform::atomic<std::uint64_t>(AtomicOp::add, &tickets().next, 1, 0);
  }

  std::uint64_t ticket_;
};

WEFT_INLINE std::uint64_t heap_offset(const void* address) { return WEFT_WINDOW_OFFSET(view.heap, address); }

// Posts a command whose operands and answer are single words. Returns the answer, if it has one.
WEFT_OUT_OF_LINE std::uint64_t post(CommandHeader header, const void* remote, std::uint64_t operand,
                                    std::uint64_t extra) {
  const Slot slot;
  slot.post(header, heap_offset(remote), operand, extra);
  if (header.order() >= Order::settle) slot.wait();
  if (header.order() == Order::fence || header.order() == Order::quiet) {
    // Pairs with the acquire in post_order.
    Slot::Platform::store_release(&Slot::tickets().ordered[header.queue()], slot.ticket() + 1);
  }
  if (header.order() < Order::settle) return 0;
  const auto answer = Slot::Platform::load_remote<std::uint64_t>(slot.bounce());
  slot.give_up();
  return answer;
}

// Posts a fence or a quiet, unless no command that this thread knows of has come since the last.
WEFT_INLINE void post_order(Order order, unsigned queue) {
  const std::uint64_t next = Slot::Platform::load_relaxed(&Slot::tickets().next);
  if (Slot::Platform::load_acquire(&Slot::tickets().ordered[queue]) >= next) return;
  post(CommandHeader::make(order, queue), nullptr, 0, 0);
}

template <class Unit, Direction Way>
WEFT_INLINE void copy_units(char* local, char* bounce, unsigned bytes) {
  using Platform = Slot::Platform;
  WEFT_KEEP_ROLLED
  for (unsigned at = 0; at < bytes; at += sizeof(Unit)) {
    if constexpr (Way == Direction::put)
      Platform::store(bounce + at, Platform::load<Unit>(local + at));
    else
      Platform::store(local + at, Platform::load_remote<Unit>(bounce + at));
  }
}

// Moves up to kBounceBytes through a slot. Unlike Copier, it keeps few registers.
template <Direction Way>
WEFT_OUT_OF_LINE void post_bounced(CommandHeader header, const void* remote, char* local, unsigned bytes) {
  const Slot slot;
  const auto copy = [&] {
    const unsigned bits = address_of(local) | bytes;
    if (bits % sizeof(Quad) == 0)
      copy_units<Quad, Way>(local, slot.bounce(), bytes);
    else if (bits % 4 == 0)
      copy_units<Word<4>, Way>(local, slot.bounce(), bytes);
    else
      copy_units<Word<1>, Way>(local, slot.bounce(), bytes);
  };
  if constexpr (Way == Direction::put) {
    copy();
    slot.post(header, heap_offset(remote), 0, bytes);
  } else {
    slot.post(header, heap_offset(remote), 0, bytes);
    slot.wait();
    copy();
    slot.give_up();
  }
}

// This thread's share of a transfer. The engine takes a local operand in the heap from there, unless it is so short
// that a slot saves a wait. Any other, which no card knows, goes through slots. Returns whether the engine is left
// with the operand, until settle().
WEFT_INLINE bool post_transfer(Share share, const Transfer& request, unsigned queue) {
  const bool put = request.way == Direction::put;
  char* const local = static_cast<char*>(const_cast<void*>(request.local()));
  const auto header = [&](Order order) { return CommandHeader::make(order, queue, request.pe); };
  const bool in_heap = heap_offset(local) < view.heap.extent;
  if (in_heap && (request.bytes > wire::kBounceBytes || (!put && !request.blocking))) {
    if (share.rank != 0) return false;
    post(header(put ? Order::put : Order::get), request.symmetric(), heap_offset(local), request.bytes);
    return true;
  }
  WEFT_KEEP_ROLLED
  for (std::size_t at = share.rank * wire::kBounceBytes; at < request.bytes; at += share.size * wire::kBounceBytes) {
    const char* const remote = static_cast<const char*>(request.symmetric()) + at;
    const unsigned bytes = request.bytes - at < wire::kBounceBytes ? request.bytes - at : wire::kBounceBytes;
    if (put)
      post_bounced<Direction::put>(header(Order::put_bounced), remote, local + at, bytes);
    else
      post_bounced<Direction::get>(header(Order::get_bounced), remote, local + at, bytes);
  }
  return false;
}

WEFT_INLINE void settle(const Transfer& request) {
  if (request.blocking) post(CommandHeader::make(Order::settle, 0, request.pe), nullptr, 0, 0);
}

}  // namespace weft::device
