// A ConnectX card's work requests and completion entries, free of verbs headers.
//
// A request is big-endian segments of 16 bytes, in blocks of 64. The layouts are those of rdma-core's mlx5dv.h, and for
// masked atomics those of UCX's mlx5 transport.
#pragma once

#include "weft/platform/words.h"
#include "weft/wire/operation.h"

namespace weft::wire::mlx5 {

inline constexpr std::size_t kBlockBytes = 64;

enum class Opcode : std::uint8_t {
  nop = 0x00,
  write = 0x08,
  read = 0x10,
  compare_swap = 0x11,
  fetch_add = 0x12,
  masked_compare_swap = 0x14,
  masked_fetch_add = 0x15,
};

// Memory as a card knows it.
struct Keyed {
  std::uint64_t address;
  std::uint32_t key;
};

// What kind of request it is, in one register.
struct Form {
  static constexpr std::uint32_t kSignalled = 0x08 << 16;  // it makes a completion entry
  static constexpr std::uint32_t kFenced = 0x80 << 16;     // it starts only when earlier reads have finished

  std::uint32_t bits;

  // `width` is that of the word that it fetches, if any.
  WEFT_INLINE static Form make(Opcode opcode, unsigned segments, unsigned width = 0, unsigned modifier = 0) {
    return {static_cast<std::uint32_t>(opcode) << 24 | width << 12 | segments << 8 | modifier};
  }
  WEFT_INLINE static Form nop() { return make(Opcode::nop, 1); }
  WEFT_INLINE static Form write() { return make(Opcode::write, 3); }
  WEFT_INLINE static Form read(unsigned width = 0) { return make(Opcode::read, 3, width); }

  WEFT_INLINE Form with(std::uint32_t flags) const { return {bits | flags}; }
  WEFT_INLINE Opcode opcode() const { return static_cast<Opcode>(bits >> 24); }
  WEFT_INLINE unsigned segments() const { return bits >> 8 & 0xf; }
  WEFT_INLINE bool takes_two_blocks() const { return segments() > 4; }
  WEFT_INLINE unsigned width() const { return bits >> 12 & 0xf; }
};

// Whether one request does it. The card has no floating point, and no word under 4 bytes.
WEFT_INLINE bool card_applies(const Atomic& request) { return request.op != AtomicOp::float_add && request.width != 2; }

// A request on one word, less its addresses.
struct WordRequest {
  Form form;
  Quad operands;
};

template <class Platform>
struct Segments {
  WEFT_INLINE static std::uint64_t pair(std::uint32_t first, std::uint32_t second) {
    return std::uint64_t{Platform::swap_bytes(second)} << 32 | Platform::swap_bytes(first);
  }
  WEFT_INLINE static std::uint64_t big(std::uint64_t word) { return pair(word >> 32, word); }

  // The low `width` bytes of `value` travel in the request.
  WEFT_INLINE static WordRequest write_value(std::uint64_t value, unsigned width) {
    constexpr std::uint32_t kInline = 0x80;
    return {Form::write(), {value << 32 | width << 24 | kInline, value >> 32}};
  }

  WEFT_INLINE static WordRequest read_value(unsigned width) { return {Form::read(width), {}}; }

  // For those that card_applies(). A masked one's modifier is 8 for 4 bytes, and 9 for 8.
  WEFT_INLINE static WordRequest atomic(const Atomic& request) {
    const AtomicOp op = request.op;
    const std::uint64_t operand = request.operand;
    // Adding 0 would write the word back, and might undo a signal that a near PE has stored meanwhile.
    if (op == AtomicOp::fetch) return read_value(request.width);
    if (op == AtomicOp::add || op == AtomicOp::bit_xor) {
      // Nothing carries out of a bit that is set in the second operand.
      const std::uint64_t borders = op == AtomicOp::bit_xor ? ~0ULL : 0;
      if (request.width == 4) return {Form::make(Opcode::masked_fetch_add, 4, 4, 8), {pair(operand, borders), 0}};
      return {borders != 0 ? Form::make(Opcode::masked_fetch_add, 4, 8, 9) : Form::make(Opcode::fetch_add, 4, 8),
              {big(operand), borders}};
    }
    const bool compares = op == AtomicOp::compare_swap;
    const std::uint64_t changed = op == AtomicOp::bit_and ? ~operand : op == AtomicOp::bit_or ? operand : ~0ULL;
    if (request.width == 4) {
      return {Form::make(Opcode::masked_compare_swap, 4, 4, 8),
              {pair(operand, compares ? request.expected : 0), pair(changed, compares ? ~0U : 0)}};
    }
    if (compares) return {Form::make(Opcode::compare_swap, 4, 8), {big(operand), big(request.expected)}};
    // Each of these two starts a segment, whose other half is for the comparison.
    return {Form::make(Opcode::masked_compare_swap, 5, 8, 9), {big(operand), big(changed)}};
  }

  // The word that a request has fetched. The kernel's driver has 8-byte atomics answer in the host's order.
  WEFT_INLINE static std::uint64_t fetched(Form form, std::uint64_t landed) {
    const bool swapped = form.width() == 4 && form.opcode() != Opcode::read;
    return swapped ? Platform::swap_bytes(static_cast<std::uint32_t>(landed)) : landed;
  }

  WEFT_INLINE static Quad remote(Keyed memory) { return {big(memory.address), Platform::swap_bytes(memory.key)}; }

  // At least one byte: the card takes a length of 0 for 2 GiB.
  WEFT_INLINE static Quad data(Keyed memory, std::uint32_t bytes) {
    return {pair(bytes, memory.key), big(memory.address)};
  }

  // Its low half is what rings the doorbell for the request.
  WEFT_INLINE static Quad control(Form form, std::uint32_t index, std::uint32_t queue_number) {
    const std::uint32_t first = (form.bits & 0xff0000ff) | Platform::swap_bytes(index << 16) << 8;
    return {std::uint64_t{Platform::swap_bytes(queue_number << 8 | form.segments())} << 32 | first,
            (form.bits & (Form::kSignalled | Form::kFenced)) << 8};
  }
};

// Writes the segments of one request.
template <class Platform>
struct RequestWriter {
  using Parts = Segments<Platform>;

  Quad* segments;
  std::uint32_t depth;  // in blocks, a power of two
  std::uint32_t index;  // of the request's first block, counted from the queue's first use

  WEFT_INLINE void store(unsigned segment, Quad bytes) const {
    Platform::store(segments + ((index * 4 + segment) & (depth * 4 - 1)), bytes);
  }

  WEFT_INLINE void aim_at(Keyed remote) const { store(1, Parts::remote(remote)); }

  WEFT_INLINE void operands(const WordRequest& request) const {
    const bool spread = request.form.takes_two_blocks();
    store(2, {request.operands.low, spread ? 0 : request.operands.high});
    if (spread) store(3, {request.operands.high, 0});
  }

  // The last segment of every form that is not inline. It comes after the operands.
  WEFT_INLINE void set_local(Form form, Keyed local, std::uint32_t bytes) const {
    store(form.segments() - 1, Parts::data(local, bytes));
  }

  // Returns what rings the doorbell.
  WEFT_INLINE std::uint64_t control(Form form, std::uint32_t queue_number) const {
    const Quad segment = Parts::control(form, index, queue_number);
    store(0, segment);
    return segment.low;
  }
};

struct Completion {
  std::uint8_t unread[54];
  std::uint8_t vendor_syndrome;  // these two are in a failed one
  std::uint8_t syndrome;
  std::uint32_t opcode_and_queue;
  std::uint32_t status;
};

// A completion's last four bytes, which the card writes last, in the host's order.
struct Status {
  std::uint32_t bits;

  template <class Platform>
  WEFT_INLINE static Status of(const Completion& completion) {
    return {Platform::swap_bytes(Platform::load_acquire(&completion.status))};
  }

  // The low 16 bits of the request's index.
  WEFT_INLINE std::uint32_t index() const { return bits >> 16; }
  WEFT_INLINE bool is_written() const { return (bits & 0xf0) != 0xf0; }
  WEFT_INLINE bool is_success() const { return (bits & 0xf0) == 0; }
  // The card flips this with each lap of the completion queue.
  WEFT_INLINE bool is_of_odd_lap() const { return (bits & 1) != 0; }
};

}  // namespace weft::wire::mlx5
