// Packs records into one message for each peer, and posts it. Nothing here waits: the caller makes sure of room.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include "weft/transport/peer.h"
#include "weft/transport/transport.h"
#include "weft/wire/message.h"

namespace weft::transport {

class Outbox {
 public:
  Outbox(Transport& transport, int pes);

  Peer& peer(int pe) { return peers_[pe] ? *peers_[pe] : add_peer(pe); }

  // The PEs that have a Peer.
  const std::vector<int>& known() const { return known_; }

  // The most data that one record carries, with or without a Shape.
  std::size_t largest_data() const { return largest_data_; }

  // Whether a record and `bytes` after it fit in the message being packed.
  bool fits(const Peer& peer, std::size_t bytes) const {
    return peer.packed + sizeof(wire::Record) + wire::padded(bytes) <= capacity_;
  }

  // Adds a record that fits, and returns the `bytes` after it for the caller to fill.
  std::byte* append(Peer& peer, const wire::Record& record, std::size_t bytes) {
    if (peer.packed == 0) open(peer);
    std::byte* const at = &peer.pack[peer.packed];
    peer.packed += sizeof record + wire::padded(bytes);
    peer.open_put = 0;
    std::memset(&peer.pack[peer.packed - 8], 0, 8);  // the padding
    std::memcpy(at, &record, sizeof record);
    return at + sizeof record;
  }

  // The same for a put, which extends the one before it if it can: in GPU memory that saves a copy.
  std::byte* append_put(Peer& peer, Place to, std::size_t bytes);

  // Posts the message, also an empty one. `body` is the data of its last record. Returns whether `body` is lent.
  bool send(Peer& peer, Bytes body = {});

  // The same, and has the peer say when it has applied the message.
  void send_asking(Peer& peer);

  // Sends each message being packed for which there is room. Says whether there was any.
  bool send_all();

  bool is_empty() const { return open_count_ == 0; }

 private:
  Peer& add_peer(int pe);
  void open(Peer& peer);

  Transport& transport_;
  const std::size_t capacity_;
  const std::size_t largest_data_;
  std::vector<std::unique_ptr<Peer>> peers_;
  std::vector<int> known_;
  std::vector<Peer*> open_;  // every peer with a message being packed, and some whose message has since gone
  std::size_t open_count_ = 0;
  std::vector<std::unique_ptr<std::byte[]>> spare_;
};

}  // namespace weft::transport
