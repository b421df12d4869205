// The deprecated collectives run on teams too. The first call with an active set and a pSync makes one, with pSync as
// the only memory that its members have in common. Later calls find it, and leave pSync alone.
//
// Threads may use one active set at once with different pSyncs, so each pSync has a team of its own.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

#include "shmem/types.h"
#include "weft/platform/words.h"

namespace weft::core {

class ActiveSets {
 public:
  struct Key {
    int start;
    int log_stride;
    int size;
    long* sync;
    bool operator==(const Key&) const = default;
  };

  // Collective over the set the first time. Finding a team takes no lock.
  shmem_team_t team_for(const Key& key) {
    // Pairs with the release in add.
    const Entry* entry = bucket_of(key).load(std::memory_order_acquire);
    while (entry != nullptr && entry->key != key) entry = entry->next;
    return entry != nullptr ? entry->team : add(key);
  }

 private:
  struct Entry {
    Key key;
    shmem_team_t team;
    const Entry* next;
  };

  std::atomic<const Entry*>& bucket_of(const Key& key) {
    const std::uint64_t mixed = (address_of(key.sync) + key.start * 0x10001ULL + key.size) * 0x9e3779b97f4a7c15;
    return buckets_[mixed >> 56];
  }
  shmem_team_t add(const Key& key);

  std::array<std::atomic<const Entry*>, 256> buckets_{};
  std::mutex lock_;
  std::deque<Entry> entries_;
};

}  // namespace weft::core
