// What the engine knows of a PE that it has talked to. Messages, posts and requests are counted from 1.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "weft/transport/memory.h"

namespace weft::transport {

// What a request will be answered with: blocks that are read when there is room to send them, or a fetched value.
struct Answer {
  Blocks source;  // a null address stands for `value`
  std::uint64_t value;
};

// The recent rhythm of the host's calls to a peer. See Pacer.
struct Burst {
  std::chrono::steady_clock::time_point last_send;
  std::uint64_t waits = 0;
  unsigned length = 0;
  unsigned quiet_after = 0;
};

struct Peer {
  explicit Peer(int number) : pe(number) {}

  const int pe;

  // The message being packed.
  std::unique_ptr<std::byte[]> pack;
  std::size_t packed = 0;
  std::size_t open_put = 0;  // where its last record starts, if that is a put that the next may extend
  bool listed_open = false;

  // Posts to the transport.
  std::uint64_t posts = 0;
  std::uint64_t last_lent = 0;  // the last that uses the caller's memory until it finishes
  std::uint64_t last_rdma = 0;

  // Messages to the peer.
  std::uint64_t sent = 0;
  std::uint64_t last_update = 0;  // the last that changes its memory, perhaps still being packed
  std::uint64_t last_fenced = 0;  // the last such before a fence
  std::uint64_t last_asking = 0;  // the last that asked for an acknowledgement
  std::uint64_t acknowledged = 0;
  std::uint64_t fences = 0;  // the engine's count, when last_fenced was set
  bool unflushed = false;    // the card has written GPU memory there that kernels may not see yet

  // Gets and fetches from the peer.
  std::uint64_t answered = 0;
  std::deque<Blocks> landings;

  // Messages from the peer.
  std::uint64_t applied = 0;
  std::deque<Answer> owed_answers;
  bool owed_acknowledgement = false;
  bool listed_owed = false;

  Burst burst;
};

}  // namespace weft::transport
