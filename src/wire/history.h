// The last collectives that a PE has entered on a team. Other members read it to say how they disagree.
#pragma once

#include "weft/platform/standard.h"

namespace weft {

// Collective calls that are made of barriers. They are numbered after collectives::Pattern.
enum class Duty : std::uint8_t { allocate = 16, allocate_on_gpu, release, resize, finalize };

// What all members must have in common.
struct alignas(16) Entry {
  std::uint64_t amount;        // bytes; to release, the block's offset
  std::uint64_t act : 5;       // a pattern or a duty
  std::uint64_t op : 3;        // of a fold
  std::uint64_t number : 4;    // the same
  std::uint64_t detail : 20;   // a root, or the logarithm of an alignment
  std::uint64_t buffers : 16;  // under WEFT_CHECK, a hash of where they are
  std::uint64_t turn : 16;     // the low bits of its number
};

struct History {
  static constexpr unsigned kKept = 16;

  std::uint64_t members;  // a hash of them, which tells the team from others that have had its slot
  std::uint64_t count;
  Entry entries[kKept];  // the collective numbered n, from 1, is at n % kKept
};

}  // namespace weft
