#include "weft/core/block_table.h"

#include <algorithm>

#include "weft/platform/words.h"

namespace weft::core {

static_assert(sizeof(Range) == sizeof(Quad));

// No entry ever moves, and each is there before the count covers it.
void BlockTable::operator()(Range block) {
  auto entry = std::ranges::find(blocks_, block.offset, &Range::offset);
  if (entry == blocks_.end()) entry = std::ranges::find(blocks_, 0U, &Range::bytes);
  const std::size_t index = entry - blocks_.begin();
  if (index == room_) grow();
  gpu_.copy(on_gpu_ + index, &block, sizeof(block));
  if (index < blocks_.size()) return void(*entry = block);

  blocks_.push_back(block);
  const std::uint64_t count = blocks_.size();
  gpu_.copy(&list_.count, &count, sizeof(count));
}

void BlockTable::grow() {
  room_ = std::max<std::size_t>(4 * room_, 1024);
  on_gpu_ = static_cast<Range*>(gpu_.allocate(room_ * sizeof(Range)));
  if (!blocks_.empty()) gpu_.copy(on_gpu_, blocks_.data(), blocks_.size() * sizeof(Range));
  gpu_.copy(&list_.address, &on_gpu_, sizeof(list_.address));
}

}  // namespace weft::core
