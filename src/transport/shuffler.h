// WEFT_SHUFFLE: stands in front of the protocol, holds most puts and atomics back, and lets later operations overtake
// them wherever no fence, quiet or signal forbids it. It runs under the engine's lock.
//
// The seed decides which operations are held. One that has been overtaken stays held for long enough that its target
// misses it. The newest goes when this PE waits, as holding it would show nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <optional>
#include <random>
#include <vector>

#include "weft/transport/protocol.h"

namespace weft::transport {

class Shuffler {
 public:
  // Whether a put's source may be read as late as the next quiet or settle.
  enum class Source : bool { taken, lent };

  // The protocol's operations, for one queue.
  class Path {
   public:
    void put(Peer& peer, Place to, Operand from, std::size_t bytes, Company company);
    void put_strided(Peer& peer, Place to, Operand from, const Strides& strides);
    void atomic(Peer& peer, Place word, const Atomic& request);
    void signal(Peer& peer, Place word, const Atomic& update);
    void put_signal(Peer& peer, Place to, Operand from, std::size_t bytes, Place word, const Atomic& update);
    void get(Peer& peer, Operand to, Place from, std::size_t bytes) {
      self_.clear_way(peer).get(peer, to, from, bytes);
    }
    void get_strided(Peer& peer, Operand to, Place from, const Strides& strides) {
      self_.clear_way(peer).get_strided(peer, to, from, strides);
    }
    void fetch_atomic(Peer& peer, Place word, const Atomic& request, Operand fetched) {
      self_.clear_way(peer).fetch_atomic(peer, word, request, fetched);
    }

   private:
    friend Shuffler;
    Path(Shuffler& self, Queue& queue, Source source) : self_(self), queue_(queue), source_(source) {}

    Shuffler& self_;
    Queue& queue_;
    Source source_;
  };

  Shuffler(Protocol& protocol, int seed, int rank);

  // The queue must stay where it is until it has been released.
  Path on(Queue& queue, Source source) { return {*this, queue, source}; }

  // Needs no lock.
  void fence() { fences_.fetch_add(1, std::memory_order_relaxed); }

  // Copies the sources that were lent.
  void take_sources();

  // These hand held operations to the protocol, with those that a fence puts before them.
  void release(const Queue& queue, std::optional<int> pe = std::nullopt);
  void release_all();
  void release_newest();
  bool release_due();

  bool holds_any() const { return !held_.empty(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Held {
    Queue* queue;
    Peer* peer;
    Place place;
    std::optional<Atomic> atomic;  // else it is a put
    std::optional<Operand> lent;
    std::vector<std::byte> data;
    std::uint64_t fences = 0;
    Clock::time_point due{};
    bool overtaken = false;
  };

  bool holds_next() { return random_() % 4 != 0; }
  void hold(Held operation);
  void overtake();
  Protocol& clear_way(const Peer& peer);
  void take_source(Held& operation);

  template <class Choice>
  bool release_if(Choice chosen);

  Protocol& protocol_;
  std::mt19937 random_;
  std::atomic<std::uint64_t> fences_ = 0;
  std::deque<Held> held_;  // oldest first
};

}  // namespace weft::transport
