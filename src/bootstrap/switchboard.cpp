#include "weft/bootstrap/switchboard.h"

#include <algorithm>
#include <cstring>

#include "weft/base/error.h"

namespace weft {
namespace {

// Beyond this many lines that have not shown the key, the oldest is dropped. If it was a PE, it calls again.
constexpr int kMostStrangers = 128;

// Few enough that a new line is read before it can become the oldest.
constexpr int kMostAcceptsAtOnce = kMostStrangers / 4;

bool is_stranger(const Switchboard::Line& line) { return !line.admitted; }

// Returns what the socket did not take. A broken socket takes everything: reading reports it.
std::span<const std::byte> send_some(const Descriptor& socket, std::span<const std::byte> bytes) {
  const ssize_t sent = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent < 0) return errno == EAGAIN ? bytes : std::span<const std::byte>();
  return bytes.subspan(sent);
}

}  // namespace

Switchboard::Switchboard(const Address& address) {
  id_.key = random_token();
  id_.address = address;
  socket_ = listen_at(id_.address);
}

void Switchboard::serve(Listener& listener, int also, std::optional<std::chrono::milliseconds> limit) {
  watched_ = {{also, POLLIN, 0}, {socket_.get(), POLLIN, 0}};
  for (const Line& line : lines_) {
    watched_.push_back({line.socket.get(), static_cast<short>(line.outbox.empty() ? POLLIN : POLLIN | POLLOUT), 0});
  }
  const int timeout = limit ? std::max(static_cast<int>(limit->count()), 0) : -1;
  check_system(TEMP_FAILURE_RETRY(poll(watched_.data(), watched_.size(), timeout)), "wait for the PEs");

  auto line = lines_.begin();
  for (const pollfd& state : std::span(watched_).subspan(2)) {
    if ((state.revents & POLLOUT) != 0) send(*line, std::exchange(line->outbox, {}));
    if ((state.revents & ~POLLOUT) == 0 || receive(*line, listener)) {
      ++line;
      continue;
    }
    if (line->admitted) listener.on_hang_up(*line);
    line = lines_.erase(line);
  }
  if (watched_[1].revents != 0) accept_lines();
}

void Switchboard::send(Line& line, std::span<const std::byte> bytes) {
  if (line.outbox.empty()) bytes = send_some(line.socket, bytes);
  line.outbox.insert(line.outbox.end(), bytes.begin(), bytes.end());
}

void Switchboard::accept_lines() {
  for (int accepted = 0; accepted < kMostAcceptsAtOnce; ++accepted) {
    Descriptor socket = accept_from(socket_, id_.address);
    if (!socket) {
      // Only a first failure shows that someone waits: accept runs out of descriptors before it looks.
      if (accepted == 0 && (errno == EMFILE || errno == ENFILE) && !drop_oldest_stranger()) {
        throw Error("the limit on open files (ulimit -n) lets only {} PEs join", lines_.size());
      }
      return;
    }
    lines_.emplace_back().socket = std::move(socket);
    if (std::ranges::count_if(lines_, is_stranger) > kMostStrangers) drop_oldest_stranger();
  }
}

bool Switchboard::drop_oldest_stranger() {
  const auto oldest = std::ranges::find_if(lines_, is_stranger);
  if (oldest == lines_.end()) return false;
  lines_.erase(oldest);
  return true;
}

// Returns whether the line stays open.
bool Switchboard::receive(Line& line, Listener& listener) try {
  std::array<std::byte, 16384> buffer;
  for (;;) {
    const ssize_t got = recv(line.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (got <= 0) return got < 0 && errno == EAGAIN;
    line.inbox.append(std::span(buffer).first(got));
    while (const auto frame = line.inbox.next(line.admitted ? kMostFrameBytes : sizeof(Hello))) {
      if (line.admitted) {
        listener.on_frame(line, *frame);
      } else if (!admit(line, *frame, listener)) {
        return false;
      }
    }
  }
} catch (const Error&) {
  return false;  // it does not speak the protocol
}

bool Switchboard::admit(Line& line, const Frame& frame, Listener& listener) {
  Hello hello;
  if (frame.kind != Frame::Kind::hello || frame.body.size() != sizeof hello) return false;
  std::memcpy(&hello, frame.body.data(), sizeof hello);
  line.admitted = hello.protocol == kProtocol && same_token(hello.key, id_.key);
  send(line, encode(line.admitted ? Frame::Kind::welcome : Frame::Kind::refused));
  if (line.admitted) listener.on_hello(line, hello, frame.value != 0);
  return line.admitted;
}

}  // namespace weft
