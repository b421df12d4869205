// A transport that takes every message and delivers none, to run the engine on its own.
#pragma once

#include "weft/transport/transport.h"

namespace weft::transport {

class DiscardingTransport final : public Transport {
 public:
  std::size_t bytes_sent = 0;

  std::string card() const override { return "none"; }
  std::vector<std::byte> address() const override { return {}; }
  void meet(std::vector<std::byte>) override {}
  std::size_t message_bytes() const override { return 32 * 1024; }
  Rdma* rdma() override { return nullptr; }
  bool has_room(int) override { return true; }
  bool send(int, Bytes head, Bytes body) override {
    bytes_sent += head.size() + body.size();
    return false;
  }
  void submit() override {}
  std::uint64_t finished(int) const override { return UINT64_MAX; }
  bool poll(Receiver&) override { return false; }
  bool needs_polling() const override { return false; }
  bool arm() override { return true; }
  int descriptor() const override { return -1; }
};

}  // namespace weft::transport
