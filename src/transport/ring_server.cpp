#include "weft/transport/ring_server.h"

#include <algorithm>

#include "weft/base/error.h"
#include "weft/platform/host.h"

namespace weft::transport {
namespace {

using platform::Host;
using wire::CommandHeader;
using wire::kRingSlots;
using wire::Order;

constexpr std::uint64_t kBatch = 512;

// Pairs with the release by which a thread posts a command, or gives up its slot.
CommandHeader header_of(const wire::Ring& ring, std::uint64_t ticket) {
  return {Host::load_acquire(&ring.commands[ticket % kRingSlots].header)};
}

std::size_t at_most(std::uint64_t bytes, std::size_t limit) {
  if (bytes > limit) throw Error("a kernel has overwritten the command ring");
  return bytes;
}

}  // namespace

bool RingServer::serve() {
  const bool took = take_batch() > 0;
  return publish() || took;
}

void RingServer::drain() {
  for (const std::uint64_t end = next_ + kRingSlots; next_ < end && take_batch() > 0;) publish();
}

std::uint64_t RingServer::take_batch() {
  const std::uint64_t first = next_;
  for (; next_ < first + kBatch; ++next_) {
    const CommandHeader header = header_of(ring_, next_);
    if (!header.is_of(next_)) break;
    if (header.order() >= Order::get_bounced) held_.push_back(next_);
    execute(header, next_ % kRingSlots);
  }

  // However many threads wait, each peer is asked once.
  settling_.remove_if([&](int pe) {
    awaited_.push_back({first, Protocol::operands_done(protocol_.peer(pe))});
    return true;
  });
  if (std::exchange(quieting_, false)) {
    queue_.remove_if([&](int pe) { return protocol_.is_complete(protocol_.peer(pe)); });
    for (const int pe : queue_.pes()) awaited_.push_back({first, protocol_.completion(protocol_.peer(pe))});
  }
  return next_ - first;
}

inline void RingServer::execute(CommandHeader header, std::uint64_t slot) {
  if (header.order() == Order::fence) return protocol_.fence();
  if (header.order() == Order::quiet) return void(quieting_ = true);

  const wire::Command& command = ring_.commands[slot];
  Peer& peer = protocol_.peer(static_cast<int>(at_most(header.pe(), protocol_.pes() - 1)));
  if (!header.unquieted()) queue_.add(peer.pe);
  if (header.order() >= Order::settle) settling_.add(peer.pe);

  const Place remote{Segment::gpu_heap, command.remote};
  const Operand bounce = Operand::host(ring_.bounce[slot]);
  const auto bounced = [&] { return at_most(command.extra, wire::kBounceBytes); };
  const auto local = [&] { return protocol_.memory().at({Segment::gpu_heap, command.operand}, command.extra); };
  const auto request = [&] { return Atomic{header.op(), header.width(), command.operand, command.extra}; };
  switch (header.order()) {
    case Order::put_value:
      return protocol_.put(peer, remote, Operand::host(&command.operand), at_most(header.width(), 8),
                           Company::in_burst);
    case Order::put_bounced: return protocol_.put(peer, remote, bounce, bounced(), Company::in_burst);
    case Order::put: return protocol_.put(peer, remote, local(), command.extra, Company::in_burst);
    case Order::get: filling_.add(peer.pe); return protocol_.get(peer, local(), remote, command.extra);
    case Order::get_bounced: return protocol_.get(peer, bounce, remote, bounced());
    case Order::atomic: return protocol_.atomic(peer, remote, request());
    case Order::signal: return protocol_.signal(peer, remote, request());
    case Order::fetch_atomic: return protocol_.fetch_atomic(peer, remote, request(), bounce);
    default: return;
  }
}

bool RingServer::publish() {
  while (!awaited_.empty() && protocol_.reached(awaited_.front().mark)) awaited_.pop_front();
  while (!held_.empty() && header_of(ring_, held_.front()).order() == Order::collected) held_.pop_front();
  const std::uint64_t done = awaited_.empty() ? next_ : awaited_.front().batch;
  const std::uint64_t freed = held_.empty() ? next_ : held_.front();
  if (done == ring_.done && freed == ring_.freed) return false;

  // The card may have written what the waiting threads are about to read.
  if (!filling_.pes().empty()) {
    filling_.remove_if([&](int pe) { return protocol_.reached(Protocol::operands_done(protocol_.peer(pe))); });
    protocol_.memory().gpu->flush_network_writes();
  }
  // These pair with the acquires of threads that wait for an answer, and for a slot.
  Host::store_release(&ring_.done, done);
  Host::store_release(&ring_.freed, freed);
  return true;
}

}  // namespace weft::transport
