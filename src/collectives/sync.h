// The barrier: in round r each PE signals the one 2^r after it, and waits for the one 2^r before.
#pragma once

#include "weft/device/signal.h"
#include "weft/device/wait.h"

namespace weft::collectives {

// Symmetric, and zero at first.
struct SyncState {
  struct alignas(64) Flag {
    std::uint64_t epoch;
  };
  Flag entered;     // by this PE
  Flag rounds[31];  // each written by one other PE
};

template <class Port, class Group>
WEFT_INLINE void sync(const Port& port, Group group, bool quiet) {
  group.sync();
  if (group.rank() == 0) {
    if (quiet) port.quiet();
    auto* const state = static_cast<SyncState*>(port.world());
    const std::uint64_t epoch = ++state->entered.epoch;
    const unsigned size = port.n_pes();
    SyncState::Flag* flag = state->rounds;
    for (unsigned distance = 1; distance < size; distance *= 2, ++flag) {
      const unsigned next = port.my_pe() + distance;
      device::send_signal(port.unquieted(), &flag->epoch, Atomic{AtomicOp::set, 8, epoch, 0},
                          next < size ? next : next - size);
      device::wait_until(port, &flag->epoch, SHMEM_CMP_GE, epoch);
    }
  }
  group.sync();
}

}  // namespace weft::collectives
