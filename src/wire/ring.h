// The ring through which kernels hand commands to the progress engine.
//
// A thread draws a ticket, waits until the ticket's slot is free, fills it, and releases the command's header. The
// engine takes commands in ticket order. A thread only ever waits for older tickets, so the ring cannot deadlock.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/platform/annotations.h"
#include "weft/wire/operation.h"

namespace weft::wire {

inline constexpr std::uint64_t kRingSlots = 4096;
inline constexpr std::size_t kBounceBytes = 256;

// Kernels reach only the GPU heap, so every address is an offset into that.
enum class Order : std::uint8_t {
  collected,    // no command: the thread has taken its answer from the slot
  put_value,    // the low `width` bytes of `operand`
  put_bounced,  // `extra` bytes from the slot's bounce buffer
  put,          // `extra` bytes from offset `operand`
  get,          // `extra` bytes to offset `operand`
  atomic,       // `extra` is the expected value
  signal,       // an atomic that lands after the puts before it
  fence,

  // The thread waits for these.
  settle,  // until the local operands of earlier commands to the PE are free, or filled
  quiet,

  // These also hold their slot until the thread has collected the answer from its bounce buffer.
  get_bounced,  // `extra` bytes
  fetch_atomic,
};

// One word, so that one store publishes it and a kernel holds it in two registers.
struct CommandHeader {
  std::uint64_t bits;

  // No quiet need wait for an `unquieted` command.
  WEFT_INLINE static CommandHeader make(Order order, int pe = 0, bool unquieted = false, AtomicOp op = {},
                                        unsigned width = 0) {
    const std::uint32_t fields =
        static_cast<unsigned>(order) | static_cast<unsigned>(op) << 8 | width << 16 | unsigned{unquieted} << 23;
    return {std::uint64_t{static_cast<std::uint32_t>(pe)} << 32 | fields};
  }

  WEFT_INLINE Order order() const { return static_cast<Order>(bits); }
  WEFT_INLINE AtomicOp op() const { return static_cast<AtomicOp>(bits >> 8); }
  WEFT_INLINE std::uint8_t width() const { return bits >> 16 & 0x7f; }
  WEFT_INLINE bool unquieted() const { return (bits >> 23 & 1) != 0; }
  WEFT_INLINE std::uint32_t pe() const { return bits >> 32; }

  // The ticket's lap tells a command from the last one in its slot.
  WEFT_INLINE std::uint64_t stamped(std::uint64_t ticket) const { return bits | lap(ticket) << 24; }
  WEFT_INLINE bool is_of(std::uint64_t ticket) const { return (bits >> 24 & 0xff) == lap(ticket); }
  WEFT_INLINE static std::uint32_t lap(std::uint64_t ticket) { return (ticket / kRingSlots + 1) & 0xff; }
};

struct alignas(32) Command {
  std::uint64_t remote;
  std::uint64_t operand;
  std::uint64_t extra;
  std::uint64_t header;
};

// In host memory, zero at first. Kernels only load and store here, as their atomics may not cross PCIe.
struct Ring {
  // The engine releases these, and kernels acquire them.
  alignas(128) std::uint64_t freed;  // tickets below this have left their slots
  alignas(128) std::uint64_t done;   // no thread with a ticket below this need wait any longer

  alignas(128) Command commands[kRingSlots];
  alignas(128) char bounce[kRingSlots][kBounceBytes];
};

// In GPU memory, for kernels alone. The last two may lag, which costs only time.
struct Tickets {
  std::uint64_t next;
  std::uint64_t freed;    // a copy of the ring's, which saves a read across PCIe
  std::uint64_t quieted;  // commands below this are complete
};

}  // namespace weft::wire
