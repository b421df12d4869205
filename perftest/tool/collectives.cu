// The collectives, over all PEs.
#include "loop.cuh"

namespace weft::perftest {
namespace {

struct Barrier : Call {
  ISSUE {
    if constexpr (S == Scope::host || S == Scope::thread) shmem_barrier_all();
    if constexpr (S == Scope::stream) ON_HOST(shmemx_barrier_all_on_stream(caller.stream));
    if constexpr (S == Scope::warp) IN_KERNEL(shmemx_barrier_all_warp());
    if constexpr (S == Scope::block) IN_KERNEL(shmemx_barrier_all_block());
    if constexpr (S == Scope::grid) IN_KERNEL(shmemx_barrier_all_grid());
  }
};

}  // namespace

std::vector<Operation> collective_operations() {
  return {{"barrier_all", "shmem_barrier_all", Kind::barrier, nullptr, timers_of<Barrier>()}};
}

}  // namespace weft::perftest
