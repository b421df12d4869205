#include "weft/bootstrap/protocol.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "weft/base/error.h"

namespace weft {
namespace {

struct Header {
  Frame::Kind kind;
  std::int32_t value;
  std::uint64_t bytes;
};

}  // namespace

std::uint64_t process_tag() {
  static const auto drawn = std::bit_cast<std::array<std::uint32_t, 4>>(random_token()).front();
  return std::uint64_t{drawn} << 32 | static_cast<std::uint32_t>(getpid());
}

std::vector<std::byte> encode(Frame::Kind kind, std::int32_t value, std::span<const std::byte> body) {
  const Header header{kind, value, body.size()};
  std::vector<std::byte> bytes(sizeof header + body.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(body, bytes.begin() + sizeof header);
  return bytes;
}

void FrameReader::append(std::span<const std::byte> bytes) {
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
}

std::optional<Frame> FrameReader::next(std::size_t most_bytes) {
  Header header{};
  if (pending_.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, pending_.data(), sizeof header);
  if (header.bytes > most_bytes) throw Error("a start-up message of {} bytes is too long", header.bytes);
  if (pending_.size() < sizeof header + header.bytes) return std::nullopt;

  const auto body = pending_.begin() + sizeof header;
  const auto end = body + static_cast<std::ptrdiff_t>(header.bytes);
  Frame frame{header.kind, header.value, {body, end}};
  pending_ = std::vector<std::byte>(end, pending_.end());  // gives the memory of a large frame back
  return frame;
}

}  // namespace weft
