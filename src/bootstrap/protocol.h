// What a rendezvous and its members say to each other over a stream socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "weft/bootstrap/socket.h"

namespace weft {

// "Weft" and the version of this protocol.
constexpr std::uint64_t kProtocol = 0x57656674'00000002;

constexpr int kMostPes = 1 << 20;
constexpr std::size_t kMostFrameBytes = std::size_t{1} << 30;

// Everything that a PE needs to find its job and be let in.
struct UniqueId {
  std::uint64_t protocol = kProtocol;
  Token key{};
  Address address;
  std::uint64_t server = 0;  // the process_tag of the rendezvous; 0 for oshrun, which outlives every PE
  std::array<std::byte, 32> unused{};
};
static_assert(sizeof(UniqueId) == 128);

// Names this process among those of all hosts, as its process id does not. Never 0.
std::uint64_t process_tag();

struct Hello {
  std::uint64_t protocol = kProtocol;
  Token key{};
  std::int32_t rank = 0;
  std::int32_t size = 0;
};

struct Frame {
  enum class Kind : std::uint32_t {
    // From a member.
    hello,    // body: a Hello. value: 1 if the rendezvous lives in the member's process
    gather,   // body: its part
    leave,    // it may exit from now until its next gather
    end,      // value: the job's status. body: the message
    stalled,  // body: the heading of a report. value: 1 if the job ends with it
    waits,    // body: what it is waiting for

    // From the rendezvous.
    welcome,
    refused,    // the key is wrong
    gathered,   // body: all parts. value: the PE that reports it if the rendezvous is lost
    released,   // to the member whose process holds the rendezvous: all have left
    ended,      // value: the job's status
    pe_lost,    // the same, when a launcher may not yet have seen the failure that is the cause
    roll_call,  // asks for `waits`
  };

  Kind kind{};
  std::int32_t value = 0;
  std::vector<std::byte> body;

  std::string_view text() const { return {reinterpret_cast<const char*>(body.data()), body.size()}; }
};

std::vector<std::byte> encode(Frame::Kind kind, std::int32_t value = 0, std::span<const std::byte> body = {});

// Cuts a stream into frames.
class FrameReader {
 public:
  void append(std::span<const std::byte> bytes);

  // The next whole frame. Throws if its body is said to exceed `most_bytes`.
  std::optional<Frame> next(std::size_t most_bytes);

 private:
  std::vector<std::byte> pending_;
};

}  // namespace weft
