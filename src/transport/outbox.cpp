#include "weft/transport/outbox.h"

#include "weft/transport/engine.h"

namespace weft::transport {

using wire::Record;

Outbox::Outbox(Transport& transport, int pes)
    : transport_(transport),
      capacity_(transport.message_bytes()),
      // Whole cache lines, so that every piece of a long transfer is aligned as the first is.
      largest_data_((capacity_ - sizeof(wire::MessageHeader) - sizeof(Record) - sizeof(wire::Shape)) / 64 * 64),
      peers_(pes) {}

Peer& Outbox::add_peer(int pe) {
  known_.push_back(pe);
  return *(peers_[pe] = std::make_unique<Peer>(pe));
}

void Outbox::open(Peer& peer) {
  if (spare_.empty()) spare_.push_back(std::make_unique_for_overwrite<std::byte[]>(capacity_));
  peer.pack = std::move(spare_.back());
  spare_.pop_back();
  peer.packed = sizeof(wire::MessageHeader);
  ++open_count_;
  if (!std::exchange(peer.listed_open, true)) open_.push_back(&peer);
}

std::byte* Outbox::append_put(Peer& peer, Place to, std::size_t bytes) {
  if (peer.open_put != 0) {
    Record last;
    std::memcpy(&last, &peer.pack[peer.open_put], sizeof last);
    if (last.offset + last.bytes == to.offset && last.segment == to.segment && last.bytes + bytes <= kWholeWordBytes) {
      const std::size_t data = peer.open_put + sizeof last + last.bytes;
      const std::uint32_t longer = last.bytes + bytes;
      std::memcpy(&peer.pack[peer.open_put + offsetof(Record, bytes)], &longer, sizeof longer);
      const std::size_t end = wire::padded(data + bytes);
      if (std::exchange(peer.packed, end) != end) std::memset(&peer.pack[end - 8], 0, 8);  // the padding
      return &peer.pack[data];
    }
  }
  std::byte* const data =
      append(peer, {wire::Verb::put, to.segment, {}, 0, static_cast<std::uint32_t>(bytes), to.offset}, bytes);
  peer.open_put = data - sizeof(Record) - peer.pack.get();
  return data;
}

bool Outbox::send(Peer& peer, Bytes body) {
  if (peer.packed == 0) open(peer);
  const wire::MessageHeader header{peer.applied, ++peer.sent == peer.last_asking};
  std::memcpy(peer.pack.get(), &header, sizeof header);
  const bool lent = transport_.send(peer.pe, {peer.pack.get(), peer.packed}, body);
  ++peer.posts;
  peer.owed_acknowledgement = false;
  peer.packed = peer.open_put = 0;
  spare_.push_back(std::move(peer.pack));
  --open_count_;
  return lent;
}

void Outbox::send_asking(Peer& peer) {
  peer.last_asking = peer.sent + 1;
  send(peer);
}

bool Outbox::send_all() {
  bool any = false;
  std::erase_if(open_, [&](Peer* peer) {
    if (peer->packed != 0) {
      if (!transport_.has_room(peer->pe)) return false;
      send(*peer);
      peer->burst.last_send = std::chrono::steady_clock::now();
      any = true;
    }
    peer->listed_open = false;
    return true;
  });
  return any;
}

}  // namespace weft::transport
