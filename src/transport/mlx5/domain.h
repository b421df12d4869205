// Where the card's driver puts a queue: in memory of our choosing, behind one doorbell register that no one else uses.
#pragma once

#include <cstddef>
#include <span>

#include "weft/transport/verbs/card.h"

namespace weft::transport::mlx5 {

class Domain {
 public:
  // Throws an Error that says why the card will not do.
  explicit Domain(const verbs::Card& card);
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;

  // How much one queue of this many blocks takes, at most.
  static std::size_t bytes_per_queue(std::uint32_t depth);

  // Later queues are cut from `memory`, which outlives them.
  void use(std::span<std::byte> memory) { whole_ = rest_ = memory; }
  bool holds(const void* address) const;

  const verbs::Card& card() const { return card_; }
  ibv_pd* get() const { return parent_.get(); }

 private:
  static void* allocate(ibv_pd* domain, void* self, std::size_t bytes, std::size_t alignment, std::uint64_t purpose);

  const verbs::Card& card_;
  std::span<std::byte> whole_;
  std::span<std::byte> rest_;
  verbs::Handle<ibv_td> doorbell_;
  verbs::Handle<ibv_pd> parent_;
};

}  // namespace weft::transport::mlx5
