// What a thread is waiting for. The host and kernels fill in the same record, and one function words it.
#pragma once

#include "weft/wire/fault.h"

namespace weft {

struct Awaited {
  enum class Kind : std::uint8_t {
    value,       // for the variable at `address` to compare to `wanted`, where it is `seen`
    any_value,   // the same, or for one of those after it
    lock,        // at `address`, which has `seen` callers ahead of this one
    collective,  // for another member of the lane at `address`
    joining,     // for the PEs that make a team together
  };

  // One register in a kernel.
  struct alignas(4) Form {
    Kind kind;
    std::uint8_t cmp = 0;
    bool is_signed = false;
  };

  Form form;
  const void* address;
  std::uint64_t wanted = 0;
  std::uint64_t seen = 0;
};

// In host memory. A thread that has waited for a while takes a lease on one, and rewrites it at each tick of the GPU's
// coarse clock. The host takes the wait for over when `now` stands still.
struct WaitRecord {
  Awaited awaited;
  CallName call;
  std::uint32_t block[3];
  std::uint32_t thread[3];
  std::uint32_t since;  // when the lease was taken
  std::uint32_t now;    // released by the kernel after the rest, acquired by the host
};
inline constexpr unsigned kWaitRecords = 4;

// In host memory too. Threads that wait long in a collective keep writing one, and the host keeps clearing it.
struct StepNote {
  static constexpr unsigned kLaneBits = 48;

  std::uint64_t step;   // the low bits of its number, above the lane's address
  std::uint32_t block;  // blockIdx.x
  std::uint32_t thread;
};
inline constexpr unsigned kStepNotes = 8;

}  // namespace weft
