#include "weft/core/allocator.h"

namespace weft::core {

void Allocator::insert(Range free) {
  if (free.bytes == 0) return;
  free_.emplace(free.offset, free.bytes);
  free_by_size_.emplace(free.bytes, free.offset);
}

Range Allocator::erase(ByOffset::iterator free) {
  const Range range{free->first, free->second};
  free_by_size_.erase({range.bytes, range.offset});
  free_.erase(free);
  return range;
}

void Allocator::add_area(Range area) {
  areas_.emplace(area.offset, area.bytes);
  insert(area);
}

void Allocator::remove_area(Range area) {
  areas_.erase(area.offset);
  erase(free_.find(area.offset));
}

std::optional<Range> Allocator::take(std::size_t bytes, std::size_t alignment) {
  const auto fits = [&](auto free) {
    return free != free_by_size_.end() && round_up(free->second, alignment) - free->second <= free->first - bytes;
  };

  // If the tightest range is badly aligned, a search through the next ones could take linear time. One that is
  // larger by the alignment always fits.
  auto found = free_by_size_.lower_bound({bytes, 0});
  if (!fits(found)) found = free_by_size_.lower_bound({bytes + alignment - 1, 0});
  if (found == free_by_size_.end()) return std::nullopt;

  const Range free = erase(free_.find(found->second));
  const Range taken{round_up(free.offset, alignment), bytes};
  insert({free.offset, taken.offset - free.offset});
  insert({taken.end(), free.end() - taken.end()});
  return taken;
}

bool Allocator::extend(Range range, std::size_t bytes) {
  const auto next = free_.find(range.end());
  if (next == free_.end() || next->second < bytes || areas_.contains(range.end())) return false;
  const Range free = erase(next);
  insert({free.offset + bytes, free.bytes - bytes});
  return true;
}

std::optional<Range> Allocator::give_back(Range range) {
  const auto owner = std::prev(areas_.upper_bound(range.offset));
  const Range area{owner->first, owner->second};

  const auto next = free_.lower_bound(range.offset);
  if (range.offset != area.offset && next != free_.begin()) {
    if (const auto before = std::prev(next); before->first + before->second == range.offset) {
      const Range joined = erase(before);
      range = {joined.offset, joined.bytes + range.bytes};
    }
  }
  if (range.end() != area.end() && next != free_.end() && next->first == range.end()) range.bytes += erase(next).bytes;
  insert(range);
  return range == area ? std::optional(area) : std::nullopt;
}

}  // namespace weft::core
