// Finds the card, port, GID, MTU and partition to use. Settings override each.
#pragma once

#include <cstdint>
#include <string>

#include "weft/transport/engine.h"
#include "weft/transport/verbs/handle.h"

namespace weft::transport::verbs {

// How a peer reaches a port.
struct PortAddress {
  ibv_gid gid;
  std::uint16_t lid;
  std::uint8_t ethernet;
  std::uint8_t mtu;    // an ibv_mtu
  std::uint8_t reads;  // how many RDMA reads may be under way on a connection
};

struct Port {
  Handle<ibv_context> context;
  ibv_device_attr device{};
  ibv_port_attr attributes{};
  std::uint8_t number = 0;
  std::uint8_t gid_index = 0;
  std::uint16_t partition_index = 0;
  PortAddress address{};

  // "mlx5_0 port 1, RoCE, GID 3, MTU 4096".
  std::string describe() const;
  ibv_ah_attr route_to(const PortAddress& peer) const;
};

// The nearest active port, InfiniBand before RoCE. Throws an Error that says why there is none.
Port open_port(const Location& location);

}  // namespace weft::transport::verbs
