#include "weft/core/contexts.h"

namespace weft::core {

Contexts::Contexts() { create(SHMEM_TEAM_WORLD); }

Contexts::~Contexts() {
  for (const auto& page : pages_) delete page.load();
}

shmem_ctx_t Contexts::create(shmem_team_t team) {
  const std::lock_guard lock(lock_);
  if (freed_.empty()) {
    if (unused_ == kPages * kPerPage) return SHMEM_CTX_INVALID;
    freed_.push_back(unused_++);
  }
  const std::uint32_t index = freed_.back();
  std::atomic<Page*>& page = pages_[index / kPerPage];
  if (page.load() == nullptr) page.store(new Page, std::memory_order_release);
  freed_.pop_back();

  auto* const ctx = reinterpret_cast<shmem_ctx_t>(static_cast<std::uintptr_t>(team) << 32 | index);
  (*page.load())[index % kPerPage].handle = ctx;
  return ctx;
}

void Contexts::destroy(Context& context) {
  const std::lock_guard lock(lock_);
  freed_.push_back(static_cast<std::uint32_t>(address_of(context.handle.exchange(nullptr))));
}

}  // namespace weft::core
