// Decides which of the host's operations are sent at once, and which are packed.
//
// A send costs a hundred times what packing does, but whoever waits for a lone put should not wait longer. So the first
// operations to a peer after a wait or a pause go at once, and the rest of a burst is packed.
#pragma once

#include <chrono>
#include <cstdint>

#include "weft/transport/protocol.h"

namespace weft::transport {

// How long a packed operation may wait for company.
inline constexpr std::chrono::microseconds kPackTime{20};

class Pacer {
 public:
  Company next_operation(Peer& peer) const {
    if (peer.packed != 0) return Company::in_burst;
    Burst& burst = peer.burst;
    if (std::exchange(burst.waits, waits_) != waits_ || Clock::now() - burst.last_send > kPackTime) burst.length = 0;
    return ++burst.length <= kSentAtOnce ? Company::alone : Company::in_burst;
  }

  // Programs repeat themselves: if quiet followed this operation last time, asking now saves it a message.
  static bool expects_quiet(Peer& peer) {
    if (peer.burst.length != peer.burst.quiet_after) return false;
    peer.burst.quiet_after = 0;
    return true;
  }

  static void note_send(Peer& peer) { peer.burst.last_send = Clock::now(); }
  static void note_quiet(Peer& peer) { peer.burst.quiet_after = peer.burst.length; }
  void note_wait() { ++waits_; }

 private:
  using Clock = std::chrono::steady_clock;

  // Data and then its flag are not yet a burst.
  static constexpr unsigned kSentAtOnce = 2;

  std::uint64_t waits_ = 0;
};

}  // namespace weft::transport
