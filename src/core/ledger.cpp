#include "weft/core/ledger.h"

#include <fmt/format.h>

#include <mutex>

namespace weft::core {

void Ledger::mirror_to(Mirror mirror) {
  mirror_ = std::move(mirror);
  for (const auto& [offset, block] : blocks_) {
    if (block.live) mirror_({offset, block.bytes});
  }
}

void Ledger::enter(Range block) {
  if (mirror_) mirror_(block);
  const std::lock_guard lock(lock_);
  blocks_.erase(blocks_.lower_bound(block.offset), blocks_.lower_bound(block.end()));
  blocks_.emplace(block.offset, Block{block.bytes, true});
}

void Ledger::strike_out(std::size_t offset) {
  if (mirror_) mirror_({offset, 0});
  const std::lock_guard lock(lock_);
  blocks_.at(offset).live = false;
}

std::optional<std::string> Ledger::objection_to(Range access, const char* base) const {
  const std::shared_lock lock(lock_);
  // The library's own addresses are a block at offset 0.
  const auto& [start, block] = *std::prev(blocks_.upper_bound(access.offset));
  const std::size_t into = access.offset - start;
  if (block.live && into < block.bytes && access.bytes <= block.bytes - into) return std::nullopt;

  const std::string which = fmt::format("the block of {} bytes at {}", block.bytes, fmt::ptr(base + start));
  const std::string what = fmt::format("the {} bytes at {}", access.bytes, fmt::ptr(base + access.offset));
  if (block.live) return fmt::format("{} run past the end of {}", what, which);
  if (into < block.bytes) return fmt::format("use after free: {} are in {}, which was freed", what, which);
  return fmt::format("{} are in no live block", what);
}

}  // namespace weft::core
