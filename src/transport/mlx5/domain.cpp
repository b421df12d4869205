#include "weft/transport/mlx5/domain.h"

#include <infiniband/mlx5dv.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "weft/wire/mlx5_request.h"

namespace weft::transport::mlx5 {

Domain::Domain(const verbs::Card& card) : card_(card) {
  ibv_context* const context = card.port().context.get();
  mlx5dv_context abilities{};
  if (!mlx5dv_is_supported(context->device) || mlx5dv_query_device(context, &abilities) != 0) {
    throw Error("{} is not a ConnectX card with the mlx5 driver (name one in WEFT_VERBS_CARD, or unset WEFT_TRANSPORT)",
                context->device->name);
  }
  // The kernel's driver reports atomics only if it has set their results to the host's byte order.
  if (card.port().device.atomic_cap == IBV_ATOMIC_NONE) {
    throw Error("{} has no atomics (update its firmware, or unset WEFT_TRANSPORT)", context->device->name);
  }

  ibv_td_init_attr thread{};
  doorbell_ = verbs::own(ibv_alloc_td(context, &thread), "get a doorbell register from the card");
  ibv_parent_domain_init_attr wanted{};
  wanted.pd = card.domain();
  wanted.td = doorbell_.get();
  wanted.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT;
  wanted.alloc = allocate;
  wanted.free = [](ibv_pd*, void*, void*, std::uint64_t) {};
  wanted.pd_context = this;
  parent_ = verbs::own(ibv_alloc_parent_domain(context, &wanted), "give the card's driver memory for queues");
}

// The requests and the completions each start on a page, and each is followed by its doorbell record.
std::size_t Domain::bytes_per_queue(std::uint32_t depth) {
  const std::size_t page = getpagesize();
  return 2 * (std::max(depth * wire::mlx5::kBlockBytes, page) + page) + page;
}

bool Domain::holds(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(whole_.data()) < whole_.size();
}

void* Domain::allocate(ibv_pd* /*domain*/, void* self, std::size_t bytes, std::size_t alignment,
                       std::uint64_t /*purpose*/) {
  std::span<std::byte>& rest = static_cast<Domain*>(self)->rest_;
  void* start = rest.data();
  std::size_t room = rest.size();
  if (std::align(std::max(alignment, wire::mlx5::kBlockBytes), bytes, start, room) == nullptr) return nullptr;
  rest = rest.last(room - bytes);
  return start;
}

}  // namespace weft::transport::mlx5
