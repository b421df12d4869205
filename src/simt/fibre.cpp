#include "weft/simt/fibre.h"

#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <mutex>

#include "weft/simt/failure.h"

namespace simt {
namespace {

constexpr std::size_t stack_bytes = 512 << 10;  // CUDA's limit on a thread's local memory

// Stack tops at one offset in their pages would all compete for the same few cache sets.
constexpr std::size_t stagger_bytes = 64;
constexpr std::size_t stagger_steps = 48;

struct Pool {
  std::mutex mutex;
  std::deque<Fibre> all;
  std::vector<Fibre*> idle;
};

char* map_stack() {
  // The odd page spreads neighbouring stacks over the sets of the TLB.
  const std::size_t guard_bytes = (64 << 10) + sysconf(_SC_PAGESIZE);
  void* start = mmap(nullptr, guard_bytes + stack_bytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  char* bottom = static_cast<char*>(start) + guard_bytes;
  if (mprotect(bottom, stack_bytes, PROT_READ | PROT_WRITE) == 0) return bottom;
  munmap(start, guard_bytes + stack_bytes);
  return nullptr;
}

}  // namespace

Fibre* Fibre::take() {
  Pool& pool = immortal<Pool>();
  const std::lock_guard lock(pool.mutex);
  if (!pool.idle.empty()) {
    Fibre* fibre = pool.idle.back();
    pool.idle.pop_back();
    return fibre;
  }
  char* bottom = map_stack();
  if (bottom == nullptr) return nullptr;
  Fibre& fibre = pool.all.emplace_back();
  fibre.bottom_ = bottom;
  fibre.size_ = stack_bytes - pool.all.size() % stagger_steps * stagger_bytes;
  return &fibre;
}

void Fibre::give_back(std::vector<Fibre*>& fibres) {
  Pool& pool = immortal<Pool>();
  const std::lock_guard lock(pool.mutex);
  pool.idle.insert(pool.idle.end(), fibres.begin(), fibres.end());
  fibres.clear();
}

}  // namespace simt
