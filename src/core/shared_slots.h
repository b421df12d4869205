// A range of host addresses in which each near PE's memory file is mapped, a stride apart.
#pragma once

#include <cstddef>

#include "weft/base/descriptor.h"
#include "weft/core/peers.h"

namespace weft::core {

// A file in memory, all holes, that leaves nothing behind. `name` shows in /proc/PID/maps.
Descriptor make_memory_file(const char* name, std::size_t bytes);

class SharedSlots {
 public:
  // Reserves the addresses only. `alignment` is a power of two, and at least a page.
  SharedSlots(std::size_t slots, std::size_t stride, std::size_t alignment);
  ~SharedSlots();
  SharedSlots(const SharedSlots&) = delete;
  SharedSlots& operator=(const SharedSlots&) = delete;

  // Collective over the near PEs. Maps each one's file, this PE's too.
  void fill(Peers& peers, const Descriptor& file);

  char* start() const { return start_; }

 private:
  void map(std::size_t slot, const Descriptor& file);

  std::size_t stride_;
  std::size_t reserved_bytes_;
  void* reserved_;
  char* start_;
};

}  // namespace weft::core
