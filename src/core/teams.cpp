#include "weft/core/teams.h"

#include <climits>
#include <numeric>
#include <random>

namespace weft::core {
namespace {

constexpr int kNoSlot = INT_MAX;
constexpr int kLongestSkip = 8;
constexpr int kUseBits = 31 - kTeamSlotBits;

}  // namespace

Teams::Teams(Peers& peers, Heap& host_heap, const ScheduleView* schedules)
    : peers_(peers), host_(peers, host_heap, Segment::host_heap) {
  host_.offer(schedules);
  std::vector<int> world(peers.n_pes());
  std::iota(world.begin(), world.end(), 0);
  install(reserve(SHMEM_TEAM_WORLD, false), std::move(world), 0);
  install(reserve(SHMEM_TEAM_SHARED, false), peers.near(), 0);
  install(reserve(SHMEMX_TEAM_NODE, false), peers.neighbours().pes(), 0);

  std::vector<int> same_rank;
  std::map<int, int> seen_on_host;
  for (int pe = 0; pe < peers.n_pes(); ++pe) {
    if (seen_on_host[peers.neighbours().hosts()[pe]]++ == peers.local_rank()) same_rank.push_back(pe);
  }
  install(reserve(SHMEMX_TEAM_SAME_MYPE_NODE, false), std::move(same_rank), 0);
}

void Teams::attach(GpuSide& gpu) {
  // The PEs of SHMEM_TEAM_SHARED reach all of each other's memory.
  if (const std::vector<int>& near = gpu.heap().map().near(); near != peers_.near()) {
    live_.at(SHMEM_TEAM_SHARED).pes = near;
    host_.install(SHMEM_TEAM_SHARED, near, 0);
  }
  std::unique_lock lock(lock_);
  gpu_ = &gpu;
  const int highest = live_.rbegin()->first;
  lock.unlock();
  grow_on_gpu(-peers_.least(-highest));
}

std::optional<shmem_team_t> Teams::create(const Electorate& electorate, std::vector<int> pes, int num_contexts) {
  const bool joins = !pes.empty();
  const std::optional<int> slot = agree_on_slot(electorate, joins);
  if (!slot) return std::nullopt;
  if (electorate.is_world && gpu_ != nullptr) {
    grow_on_gpu(*slot);
    if (static_cast<unsigned>(*slot) >= gpu_slots_) {
      if (joins) release(*slot);
      return std::nullopt;
    }
  }
  const shmem_team_t team = joins ? install(*slot, std::move(pes), num_contexts) : SHMEM_TEAM_INVALID;
  electorate.vote({});  // so that no member sends to another's slot before that is ready
  return team;
}

// Each member holds its first free slot while they vote, so that another thread's new team cannot take it. If they
// differ, all try again from the highest. Two such threads can chase each other for ever, so later tries skip at
// random.
std::optional<int> Teams::agree_on_slot(const Electorate& electorate, bool joins) {
  for (int from = 0, tries = 1;; ++tries) {
    const int mine = joins ? reserve(from, electorate.needs_gpu && !electorate.is_world) : 0;
    const Ballot result = electorate.vote({mine, joins ? -mine : -kNoSlot});
    if (result.slot == -result.negated_slot && result.slot != kNoSlot) return result.slot;
    if (joins && mine != kNoSlot) release(mine);
    if (result.slot == kNoSlot) return std::nullopt;
    from = result.slot;
    if (tries > 2) from += electorate.vote({static_cast<int>(std::random_device()() >> 1), 0}).slot % kLongestSkip;
  }
}

int Teams::reserve(int from, bool on_gpu) {
  const std::lock_guard lock(lock_);
  const auto freed = free_.lower_bound(from);
  const int slot = freed != free_.end() ? *freed : std::max<int>(from, uses_.size());
  const auto index = static_cast<unsigned>(slot);
  if (index >= table().count || (on_gpu && gpu_ != nullptr && index >= gpu_slots_)) return kNoSlot;
  while (uses_.size() <= index) {
    free_.insert(static_cast<int>(uses_.size()));
    uses_.push_back(0);
  }
  free_.erase(slot);
  return slot;
}

void Teams::release(int slot) {
  const std::lock_guard lock(lock_);
  free_.insert(slot);
}

shmem_team_t Teams::install(int slot, std::vector<int> pes, int num_contexts) {
  const std::lock_guard lock(lock_);
  const shmem_team_t handle = uses_[slot]++ % (1 << kUseBits) << kTeamSlotBits | slot;
  host_.install(handle, pes, num_contexts);
  install_on_gpu(live_.emplace(slot, Record{handle, std::move(pes), num_contexts, false}).first->second);
  return handle;
}

void Teams::grow_on_gpu(int slot) {
  gpu_->teams().keep_spares_after(slot);
  if (gpu_slots_ == gpu_->teams().table().count) return;
  gpu_->publish();
  const std::lock_guard lock(lock_);
  gpu_slots_ = gpu_->teams().table().count;
  for (auto& [unused, record] : live_) install_on_gpu(record);
}

void Teams::install_on_gpu(Record& record) const {
  if (record.on_gpu || slot_of(record.handle) >= gpu_slots_) return;
  gpu_->teams().install(record.handle, record.pes, record.num_contexts);
  record.on_gpu = true;
}

void Teams::destroy(shmem_team_t team) {
  if (is_on_gpu(team)) {
    gpu_->gpu().wait_until_idle();
    gpu_->teams().uninstall(team);
  }
  host_.uninstall(team);
  const std::lock_guard lock(lock_);
  live_.erase(static_cast<int>(slot_of(team)));
  free_.insert(static_cast<int>(slot_of(team)));
}

std::vector<int> Teams::members_in(int slot) {
  const std::lock_guard lock(lock_);
  const auto found = live_.find(slot);
  return found != live_.end() ? found->second.pes : std::vector<int>();
}

bool Teams::is_on_gpu(shmem_team_t team) {
  const std::lock_guard lock(lock_);
  return live_.at(static_cast<int>(slot_of(team))).on_gpu;
}

}  // namespace weft::core
