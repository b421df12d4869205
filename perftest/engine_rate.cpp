// How many commands a second the ring and the engine take on one core, into a transport that discards them.
// The same thread fills the ring, as a kernel would, and that time is counted too.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

#include "transport/discarding_transport.h"
#include "weft/platform/host.h"
#include "weft/transport/ring_server.h"

namespace {

using weft::wire::kRingSlots;
using weft::wire::Order;

constexpr std::size_t kHeapBytes = 1 << 20;
constexpr std::uint64_t kCommands = 2000 * kRingSlots;

double commands_per_second(Order order, int peers) {
  weft::transport::DiscardingTransport transport;
  weft::transport::Protocol protocol(transport, 0, peers + 1);
  protocol.memory().ranges.add({weft::Segment::gpu_heap, 0}, nullptr, kHeapBytes);
  const auto ring = std::make_unique<weft::wire::Ring>();
  weft::transport::RingServer server(protocol, *ring);

  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t ticket = 0; ticket < kCommands;) {
    for (; ticket < ring->freed + kRingSlots; ++ticket) {
      // Scattered, so that no two puts merge.
      weft::wire::Command& command = ring->commands[ticket % kRingSlots];
      command.remote = ticket * 4104 % kHeapBytes / 8 * 8;
      command.operand = ticket;
      command.extra = 8;
      const int pe = static_cast<int>(ticket & (peers - 1)) + 1;
      const auto header = weft::wire::CommandHeader::make(order, 1, pe, weft::AtomicOp::add, 8);
      weft::platform::Host::store_release(&command.header, header.stamped(ticket));
    }
    while (server.serve()) protocol.progress();
  }
  return kCommands / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void report(const char* name, Order order, int peers) {
  std::vector<double> rates(5);
  std::ranges::generate(rates, [&] { return commands_per_second(order, peers); });
  std::ranges::sort(rates);
  fmt::print("{:<20} {:>5} {:>12.1f}\n", name, peers, rates[rates.size() / 2] / 1e6);
}

}  // namespace

int main() {
  fmt::print("{:<20} {:>5} {:>12}\n", "command", "peers", "million/s");
  for (const int peers : {1, 64}) {
    report("8 B put", Order::put_value, peers);
    report("8 B put, bounced", Order::put_bounced, peers);
    report("atomic add", Order::atomic, peers);
  }
}
