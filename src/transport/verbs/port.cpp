#include "weft/transport/verbs/port.h"

#include <endian.h>
#include <netinet/in.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <span>
#include <vector>

#include "weft/base/settings.h"
#include "weft/base/topology.h"
#include "weft/transport/transport.h"

namespace weft::transport::verbs {
namespace {

int mtu_bytes(int mtu) { return 128 << mtu; }

// Empty for a software device.
std::string pci_id(const ibv_device& device) {
  std::error_code missing;
  return std::filesystem::canonical(std::filesystem::path(device.ibdev_path) / "device", missing).filename();
}

// Higher is better. RoCE v2 crosses routers, but not from a link-local address; and where a port has both kinds, the
// fabric is set up for IPv4.
int merit(const ibv_gid_entry& entry) {
  const auto address = std::bit_cast<in6_addr>(entry.gid);
  const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&address);
  const bool link_local =
      ipv4 ? address.s6_addr[12] == 169 && address.s6_addr[13] == 254 : IN6_IS_ADDR_LINKLOCAL(&address);
  return (link_local ? 0 : 4) + (entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 0) + (ipv4 ? 1 : 0);
}

void choose_gid(Port& port) {
  const std::optional<int> wanted = settings().verbs_gid;
  const int entries = std::min(port.attributes.gid_tbl_len, 256);
  int best = -1;
  for (int index = 0; index < entries; ++index) {
    ibv_gid_entry entry{};
    if (index != wanted.value_or(index) || ibv_query_gid_ex(port.context.get(), port.number, index, &entry, 0) != 0)
      continue;
    if (merit(entry) <= best) continue;
    best = merit(entry);
    port.gid_index = index;
    port.address.gid = entry.gid;
  }
  if (best < 0) throw wanted ? Error("has no GID {} (WEFT_VERBS_GID)", *wanted) : Error("has no GID");
}

void choose_partition(Port& port) {
  const std::optional<int> wanted = settings().verbs_pkey;
  if (!wanted) return;
  constexpr int kPartitionBits = 0x7fff;  // the top bit is the kind of membership
  for (port.partition_index = 0; port.partition_index < port.attributes.pkey_tbl_len; ++port.partition_index) {
    __be16 key = 0;
    check(ibv_query_pkey(port.context.get(), port.number, port.partition_index, &key), "read its partition keys");
    if (((be16toh(key) ^ *wanted) & kPartitionBits) == 0) return;
  }
  throw Error("is not in partition {:#x} (WEFT_VERBS_PKEY)", *wanted);
}

void choose_mtu(Port& port) {
  port.address.mtu = port.attributes.active_mtu;
  if (!settings().verbs_mtu) return;
  const int wanted = std::stoi(*settings().verbs_mtu);
  if (wanted > mtu_bytes(port.address.mtu)) {
    throw Error("has an MTU of {}, not {} (WEFT_VERBS_MTU)", mtu_bytes(port.address.mtu), wanted);
  }
  while (mtu_bytes(port.address.mtu) > wanted) --port.address.mtu;
}

// Throws an Error that continues a sentence about the port.
void configure(Port& port) {
  check(ibv_query_port(port.context.get(), port.number, &port.attributes), "be queried");
  if (port.attributes.state != IBV_PORT_ACTIVE) throw Error("is {}", ibv_port_state_str(port.attributes.state));
  port.address.lid = port.attributes.lid;
  port.address.ethernet = port.attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
  port.address.reads = std::min({port.device.max_qp_rd_atom, port.device.max_qp_init_rd_atom, 16});
  choose_gid(port);
  choose_partition(port);
  choose_mtu(port);
}

// The card's first port that works. Throws an Error that continues a sentence about the card.
Port open_card(ibv_device* device) {
  if (device->transport_type != IBV_TRANSPORT_IB) throw Error("is neither InfiniBand nor RoCE");
  Port port{own(ibv_open_device(device), "be opened")};
  check(ibv_query_device(port.context.get(), &port.device), "be queried");
  std::vector<std::string> faults;
  for (int number = 1; number <= port.device.phys_port_cnt; ++number) {
    if (number != settings().verbs_port.value_or(number)) continue;
    try {
      port.number = number;
      configure(port);
      return port;
    } catch (const Error& fault) {
      faults.push_back(fmt::format("port {} {}", number, fault.what()));
    }
  }
  if (faults.empty()) throw Error("has no port {} (WEFT_VERBS_PORT)", settings().verbs_port.value_or(1));
  throw Error("{}", joined(faults, " and "));
}

bool is_wanted(const ibv_device& device) {
  const std::optional<std::string>& names = settings().verbs_card;
  return !names || fmt::format(",{},", *names).find(fmt::format(",{},", device.name)) != std::string::npos;
}

}  // namespace

Port open_port(const Location& location) {
  int count = 0;
  const Handle<ibv_device*> list(ibv_get_device_list(&count));
  if (!list || count == 0) throw Error("there is no RDMA device");

  std::vector<Port> ports;
  std::vector<std::string> faults;
  for (ibv_device* device : std::span(list.get(), count)) {
    try {
      if (!is_wanted(*device)) throw Error("is not in WEFT_VERBS_CARD={}", *settings().verbs_card);
      ports.push_back(open_card(device));
    } catch (const Error& fault) {
      faults.push_back(fmt::format("{} {}", device->name, fault.what()));
    }
  }
  if (ports.empty()) throw Error("{}", joined(faults, ", "));

  // Beside InfiniBand, Ethernet is the network for storage and logins.
  const auto is_ethernet = [](const Port& port) { return port.address.ethernet != 0; };
  if (!std::ranges::all_of(ports, is_ethernet)) std::erase_if(ports, is_ethernet);
  std::vector<std::string> ids(ports.size());
  std::ranges::transform(ports, ids.begin(), [](const Port& port) { return pci_id(*port.context->device); });
  return std::move(ports[rank_cards(ids, location.gpu_pci_id, location.local_rank).front()]);
}

std::string Port::describe() const {
  return fmt::format("{} port {}, {}, GID {}, MTU {}", context->device->name, number,
                     address.ethernet != 0 ? "RoCE" : "InfiniBand", gid_index, mtu_bytes(address.mtu));
}

ibv_ah_attr Port::route_to(const PortAddress& peer) const {
  ibv_ah_attr route{};
  route.port_num = number;
  route.dlid = peer.lid;
  route.sl = settings().verbs_sl.value_or(0);
  route.is_global = address.ethernet != 0 || (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0 ||
                    peer.gid.global.subnet_prefix != address.gid.global.subnet_prefix;
  route.grh.dgid = peer.gid;
  route.grh.sgid_index = gid_index;
  route.grh.hop_limit = 255;
  return route;
}

}  // namespace weft::transport::verbs
