// The engine's end of the ring, with the test in the kernel's place. No peer ever answers.
#include "weft/transport/ring_server.h"

#include <gtest/gtest.h>

#include "transport/discarding_transport.h"
#include "weft/base/error.h"

namespace weft::transport {
namespace {

using wire::CommandHeader;
using wire::Order;

class Ring : public testing::Test {
 protected:
  Ring() { protocol_.memory().ranges.add({Segment::gpu_heap, 0}, nullptr, 4096); }

  void publish(std::uint64_t ticket, Order order, unsigned queue, int pe = 1) {
    ring_->commands[ticket % wire::kRingSlots].header = CommandHeader::make(order, queue, pe, {}, 8).stamped(ticket);
    while (server_.serve()) protocol_.progress();
  }

  bool is_answered(std::uint64_t ticket) const {
    return CommandHeader{ring_->commands[ticket].header}.order() == Order::answered;
  }

  DiscardingTransport transport_;
  Protocol protocol_{transport_, 0, 2};
  std::unique_ptr<wire::Ring> ring_ = std::make_unique<wire::Ring>();
  RingServer server_{protocol_, *ring_};
};

TEST_F(Ring, AQuietWaitsOnlyForItsOwnContext) {
  publish(0, Order::put_value, 1);
  publish(1, Order::put_value, 0);
  publish(2, Order::quiet, 1);
  publish(3, Order::quiet, 2);
  EXPECT_FALSE(is_answered(2));
  EXPECT_TRUE(is_answered(3));
}

TEST_F(Ring, SlotsAreFreedInOrderAndOnlyOnceCollected) {
  publish(1, Order::quiet, 2);
  publish(2, Order::put_value, 1);
  EXPECT_EQ(ring_->freed, 0U);
  publish(0, Order::put_value, 1);
  EXPECT_EQ(ring_->freed, 1U);
  publish(1, Order::collected, 0);
  EXPECT_EQ(ring_->freed, 3U);
}

TEST_F(Ring, TheLapMayWrap) {
  constexpr std::uint64_t kCommands = 257 * wire::kRingSlots;
  for (std::uint64_t ticket = 0; ticket < kCommands; ++ticket) {
    ring_->commands[ticket % wire::kRingSlots].header = CommandHeader::make(Order::fence).stamped(ticket);
    if (ticket % 1024 != 1023) continue;
    server_.drain();
    ASSERT_EQ(ring_->freed, ticket + 1);
  }
}

TEST_F(Ring, AStrayStoreIntoItIsReported) { EXPECT_THROW(publish(0, Order::put_value, 1, 2), Error); }

}  // namespace
}  // namespace weft::transport
