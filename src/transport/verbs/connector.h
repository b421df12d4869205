// Connects to a peer when it is first needed, so that one that is never used costs only its address.
//
// The two sides trade queue pair numbers in datagrams. Those may be lost, so the side that wants the connection asks
// until it hears that the other has joined. Both may ask at once.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "weft/transport/transport.h"
#include "weft/transport/verbs/card.h"
#include "weft/transport/verbs/connection.h"

namespace weft::transport::verbs {

class Connector {
 public:
  // How many datagrams it may have posted in each direction.
  static constexpr int kDatagrams = 64;

  Connector(const Card& card, ibv_srq* receives, const Setup& setup);

  std::vector<std::byte> address() const;
  void meet(Bytes addresses);

  // The connection to `pe`. If it is not open, it is on its way.
  Connection& reach(int pe);
  Connection& existing(int pe) const { return *contacts_[pe]->connection; }

  // The connection that a completion is from. Null if it is from the datagram queue, and belongs to on_datagram().
  Connection* find(const ibv_wc& completion) const;
  void on_datagram(const ibv_wc& completion);

  // Asks again where it is time to. Throws if a peer has been silent for too long.
  void retry();
  bool is_asking() const { return !asking_.empty(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Address {
    PortAddress port;
    std::uint32_t datagram_pair;
  };

  struct Hello {
    JobKey key;
    std::uint32_t pe;
    std::uint32_t pair;
    std::uint32_t joined;
    std::uint32_t asks;
  };

  struct Contact {
    std::unique_ptr<Connection> connection;
    Handle<ibv_ah> route;
    bool asking = false;
    Clock::time_point first_ask;
    Clock::time_point next_ask;
  };

  Contact& contact(int pe);
  void say_hello(int pe, bool asks);
  void expect_hello(std::uint64_t slot);
  std::uint32_t datagram_key() const;

  const Card& card_;
  ibv_srq* const receives_;
  const Setup setup_;
  Buffer incoming_;
  Buffer outgoing_;
  std::uint64_t said_ = 0;
  std::uint64_t gone_ = 0;

  std::vector<Address> addresses_;
  std::vector<std::unique_ptr<Contact>> contacts_;
  std::unordered_map<std::uint32_t, Connection*> by_number_;
  std::vector<int> asking_;
  Handle<ibv_qp> pair_;  // last, so that it goes before the routes and buffers that it uses
};

}  // namespace weft::transport::verbs
