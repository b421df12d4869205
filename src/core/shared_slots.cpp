#include "weft/core/shared_slots.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/core/allocator.h"
#include "weft/platform/words.h"

namespace weft::core {

Descriptor make_memory_file(const char* name, std::size_t bytes) {
  const Descriptor lowest(check_system(memfd_create(name, MFD_CLOEXEC), "create shared memory"));
  // Never in the place of a standard stream that is closed, where output would land in it.
  Descriptor file(check_system(fcntl(lowest.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "create shared memory"));
  check_system(ftruncate(file.get(), static_cast<off_t>(bytes)), "size shared memory");
  return file;
}

SharedSlots::SharedSlots(std::size_t slots, std::size_t stride, std::size_t alignment)
    : stride_(stride),
      reserved_bytes_(slots * stride + alignment),
      reserved_(mmap(nullptr, reserved_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      start_(reinterpret_cast<char*>(round_up(address_of(reserved_), alignment))) {
  if (reserved_ == MAP_FAILED) throw_system_error("reserve " + format_bytes(reserved_bytes_) + " of addresses");
}

SharedSlots::~SharedSlots() { munmap(reserved_, reserved_bytes_); }

void SharedSlots::map(std::size_t slot, const Descriptor& file) {
  char* const at = start_ + slot * stride_;
  if (mmap(at, stride_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(), 0) == MAP_FAILED) {
    throw_system_error("map a PE's memory");
  }
  // A core dump would fill in every hole.
  madvise(at, stride_, MADV_DONTDUMP);
}

void SharedSlots::fill(Peers& peers, const Descriptor& file) {
  const std::vector<int>& near = peers.near();
  const auto slot_of = [&](int pe) { return std::ranges::lower_bound(near, pe) - near.begin(); };
  map(slot_of(peers.my_pe()), file);
  peers.neighbours().exchange(near, std::array{file.get()},
                              [&](int pe, std::vector<Descriptor> files) { map(slot_of(pe), files.at(0)); });
}

}  // namespace weft::core
