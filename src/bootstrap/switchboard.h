// The connections of a rendezvous. It lets in only holders of the job's key, and never blocks on any one peer, so a
// stray, silent or stopped one delays nobody.
#pragma once

#include <poll.h>

#include <chrono>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "weft/base/descriptor.h"
#include "weft/bootstrap/protocol.h"

namespace weft {

class Switchboard {
 public:
  struct Line {
    Descriptor socket;
    bool admitted = false;
    std::optional<int> pe;  // set by the listener
    FrameReader inbox;
    std::vector<std::byte> outbox;
  };

  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_hello(Line& line, const Hello& hello, bool holds_rendezvous) = 0;
    virtual void on_frame(Line& line, const Frame& frame) = 0;
    virtual void on_hang_up(Line& line) = 0;  // of an admitted line, which is then destroyed
  };

  // Listens at `address` under a new key.
  explicit Switchboard(const Address& address);

  const UniqueId& id() const { return id_; }

  // Waits until something happens, `also` is readable or `limit` has passed, and tells `listener` what came.
  void serve(Listener& listener, int also, std::optional<std::chrono::milliseconds> limit);

  static void send(Line& line, std::span<const std::byte> bytes);

 private:
  void accept_lines();
  bool drop_oldest_stranger();
  bool receive(Line& line, Listener& listener);
  bool admit(Line& line, const Frame& frame, Listener& listener);

  UniqueId id_;
  Descriptor socket_;
  std::list<Line> lines_;        // oldest first
  std::vector<pollfd> watched_;  // not a local, which a leak checker would report in a child forked meanwhile
};

}  // namespace weft
