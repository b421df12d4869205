#include "weft/core/heap.h"

#include <bit>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/base/settings.h"

namespace weft::core {
namespace {

// Of the 128 TiB that a process has, for all the near copies of one heap.
constexpr std::size_t kAddressBudget = std::size_t{1} << 45;

// Doubling stops here, so that little memory lies unused.
constexpr std::size_t kLargestStep = std::size_t{1} << 30;

// Far more than any heap, yet safe to round up and add to.
constexpr std::size_t kLargestRequest = std::size_t{1} << 62;

constexpr std::size_t kQuarantineBytes = std::size_t{64} << 20;

}  // namespace

std::size_t Heap::agree_on_capacity(std::size_t memory) {
  // Twice the memory leaves room for the gaps between chunks.
  return peers_.least(std::min(std::bit_ceil(2 * memory), std::bit_floor(kAddressBudget / peers_.near().size())));
}

void Heap::place(char* slots, std::size_t capacity, std::vector<int> near) {
  const auto own_slot = std::ranges::lower_bound(near, peers_.my_pe()) - near.begin();
  map_.place(slots + own_slot * capacity, slots, capacity, std::move(near), peers_.my_pe());
  capacity_ = capacity;
  addresses_ = {};
  aside_ = {0, round_up(capacity / 8, shape_.granule)};
  if (aside_.bytes >= capacity) throw Error("the {} has no addresses for the library's own use", shape_.name);
  addresses_.add_area({aside_.end(), capacity - aside_.end()});
  if (settings().check) ledger_.emplace().enter(aside_);
}

std::size_t Heap::room_left() const {
  const auto& limit = settings().symmetric_size;
  return limit ? round_up(*limit, shape_.granule) - used_by_program_ : SIZE_MAX;
}

void* Heap::allocate(std::size_t bytes, std::size_t alignment, Owner owner) {
  if (owner == Owner::program && bytes > room_left()) {
    throw Refusal(
        "SHMEM_SYMMETRIC_SIZE limits the {} to {}, of which {} is in use; without it the heap grows on demand",
        shape_.name, format_bytes(room_left() + used_by_program_), format_bytes(used_by_program_));
  }
  if (const std::size_t largest = std::min(capacity_, kLargestAlignment); alignment > largest) {
    throw Refusal("an alignment of {} is more than the {}'s {}", format_bytes(alignment), shape_.name,
                  format_bytes(largest));
  }

  const Range range = take(footprint(std::min(bytes, kLargestRequest)), alignment);
  blocks_.emplace(range.offset, Block{bytes, owner});
  if (owner == Owner::program) used_by_program_ += bytes;
  if (ledger_) ledger_->enter({range.offset, bytes});
  return map_.base() + range.offset;
}

// Under WEFT_CHECK a gap follows each block, so that an access just past one is not within the next.
std::size_t Heap::footprint(std::size_t bytes) const {
  return round_up(bytes, shape_.quantum) + (ledger_ ? shape_.quantum : 0);
}

Range Heap::take(std::size_t bytes, std::size_t alignment) {
  if (const std::optional<Range> range = memory_.take(bytes, alignment)) return *range;
  try {
    grow(bytes, alignment);
  } catch (const Refusal&) {
    if (quarantine_.empty()) throw;
    end_quarantine(0);
  }
  return take(bytes, alignment);
}

void Heap::grow(std::size_t bytes, std::size_t alignment) {
  // The slack lets the allocator see at once that the new chunk fits an aligned block.
  const std::size_t needed = round_up(bytes + (alignment > shape_.quantum ? alignment : 0), shape_.granule);
  const bool reserving = !chunks_.empty() && backed_ < shape_.reserve;
  const std::size_t step = reserving ? shape_.reserve : std::clamp(backed_, shape_.first_chunk, kLargestStep);
  if (step > needed) {
    try {
      return add_chunk(round_up(step, shape_.granule));
    } catch (const Refusal& error) {
      if (peers_.my_pe() == 0) log_debug("the {} grows by no more than it must: {}", shape_.name, error.what());
    }
  }
  add_chunk(needed);
}

void Heap::add_chunk(std::size_t bytes) {
  peers_.agree([&] { require_memory(bytes); });
  const std::optional<Range> chunk = addresses_.take(bytes, shape_.granule);
  if (!chunk) throw Refusal("the {} of addresses for each PE's {} ran out", format_bytes(capacity_), shape_.name);
  try {
    back(*chunk);
  } catch (const Refusal&) {
    addresses_.give_back(*chunk);
    throw;
  }

  backed_ += bytes;
  open(*chunk);
  memory_.add_area(*chunk);
  if (peers_.my_pe() == 0) log_debug("the {} grew to {}", shape_.name, format_bytes(backed_));
}

void Heap::open(Range chunk) {
  chunks_.emplace(chunk.offset, chunk);
  update_extent();
  if (observer_.added) observer_.added(chunk);
}

void Heap::open_aside(Range chunk, bool backed) {
  if (backed) {
    peers_.agree([&] { require_memory(chunk.bytes); });
    back(chunk);
  } else {
    sparse_ = chunk;
  }
  open(chunk);
}

void Heap::remove_chunk(Range chunk) {
  memory_.remove_area(chunk);
  chunks_.erase(chunk.offset);
  backed_ -= chunk.bytes;
  update_extent();
  if (observer_.removing) observer_.removing(chunk);
  drop(chunk);
  addresses_.give_back(chunk);
  if (peers_.my_pe() == 0) log_debug("the {} shrank to {}", shape_.name, format_bytes(backed_));
}

void Heap::update_extent() { map_.set_extent(chunks_.empty() ? 0 : chunks_.rbegin()->second.end()); }

std::size_t Heap::size_of(const void* block) const {
  const auto found = blocks_.find(map_.offset_of(block));
  if (found == blocks_.end() || found->second.owner != Owner::program) {
    throw Error("{} is not a live block of the {}: it was freed before, or points into one", block, shape_.name);
  }
  return found->second.bytes;
}

bool Heap::resize(void* block, std::size_t bytes) {
  const std::size_t before = size_of(block);
  if (bytes > before && (bytes - before > room_left() || bytes > capacity_)) return false;

  const Range range{map_.offset_of(block), footprint(before)};
  const std::size_t rounded = footprint(bytes);
  if (rounded > range.bytes && !memory_.extend(range, rounded - range.bytes)) return false;
  if (rounded < range.bytes) memory_.give_back({range.offset + rounded, range.bytes - rounded});
  blocks_.at(range.offset).bytes = bytes;
  used_by_program_ += bytes - before;
  if (ledger_) ledger_->enter({range.offset, bytes});
  return true;
}

void Heap::release(void* block) {
  const std::size_t offset = map_.offset_of(block);
  const Block released = blocks_.at(offset);
  blocks_.erase(offset);
  if (released.owner == Owner::program) used_by_program_ -= released.bytes;

  const Range range{offset, footprint(released.bytes)};
  if (!ledger_) return give_back(range);
  ledger_->strike_out(offset);
  end_quarantine(kQuarantineBytes);
  quarantine_.push_back(range);
  quarantined_ += range.bytes;
}

void Heap::end_quarantine(std::size_t kept_bytes) {
  for (; quarantined_ > kept_bytes; quarantine_.pop_front()) {
    quarantined_ -= quarantine_.front().bytes;
    give_back(quarantine_.front());
  }
}

void Heap::give_back(Range range) {
  const std::optional<Range> empty = memory_.give_back(range);
  if (empty && empty->bytes > shape_.kept_chunk && backed_ - empty->bytes >= shape_.reserve) remove_chunk(*empty);
}

std::optional<std::string> Heap::objection_to(const void* address, std::size_t bytes) const {
  if (!ledger_ || bytes == 0) return std::nullopt;
  return ledger_->objection_to({map_.offset_of(address), bytes}, map_.base());
}

void Heap::mirror_blocks_to(Ledger::Mirror mirror) {
  if (ledger_) ledger_->mirror_to(std::move(mirror));
}

}  // namespace weft::core
