#include "weft/core/contexts.h"

#include "weft/wire/team_view.h"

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

std::vector<shmem_ctx_t> Contexts::of_team(shmem_team_t team) {
  const std::lock_guard lock(lock_);
  std::vector<shmem_ctx_t> found;
  for (std::uint32_t index = 1; index < unused_; ++index) {
    shmem_ctx_t ctx = (*pages_[index / kPerPage].load())[index % kPerPage].handle;
    if (ctx != SHMEM_CTX_INVALID && team_of(ctx) == team) found.push_back(ctx);
  }
  return found;
}

}  // namespace weft::core
