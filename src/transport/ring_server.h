// The engine's end of the kernels' ring. It runs under the engine's lock.
#pragma once

#include <cstdint>
#include <deque>

#include "weft/transport/protocol.h"
#include "weft/transport/queue.h"
#include "weft/wire/ring.h"

namespace weft::transport {

class RingServer {
 public:
  RingServer(Protocol& protocol, wire::Ring& ring) : protocol_(protocol), ring_(ring) {}

  // Takes a batch of commands, which the protocol's next progress sends, and tells the kernels what has finished.
  // Says whether anything happened.
  bool serve();

  // Takes every command that had been posted when it was called.
  void drain();

  std::uint64_t taken() const { return next_; }

  // The peers with kernels' operations that may not be complete.
  Queue& queue() { return queue_; }

 private:
  struct Awaited {
    std::uint64_t batch;  // its first ticket
    Mark mark;
  };

  std::uint64_t take_batch();
  void execute(wire::CommandHeader header, std::uint64_t slot);
  bool publish();

  Protocol& protocol_;
  wire::Ring& ring_;
  std::uint64_t next_ = 0;
  Queue queue_;

  // What threads of the current batch wait for.
  Queue settling_;
  bool quieting_ = false;

  std::deque<Awaited> awaited_;
  std::deque<std::uint64_t> held_;  // the tickets whose answers have not been collected
  Queue filling_;                   // the peers with gets into the heap that the GPU has not been flushed for
};

}  // namespace weft::transport
