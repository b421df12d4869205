// What nvshmem.h needs beyond Weft's own calls.
#include "shmem/nvshmem_types.h"
#include "weft/api/entry.h"
#include "weft/core/collectives.h"

namespace weft::api {
namespace {

struct GpuPort {
  void run(const collectives::Request& request) const { core::run_on_gpu(request); }
};

// The kernel's quiet covers what kernels have sent, and this one what the host has.
auto on_gpu(bool quiet) {
  if (quiet) on_host().quiet();
  return collectives::Calls<GpuPort, device::Thread>({});
}

int init_status() {
  if (core::fast.job == nullptr) return NVSHMEM_STATUS_NOT_INITIALIZED;
  return core::fast.gpu == nullptr ? NVSHMEM_STATUS_IS_BOOTSTRAPPED : NVSHMEM_STATUS_IS_INITIALIZED;
}

}  // namespace
}  // namespace weft::api

using weft::api::on_gpu;

WEFT_EXPORT_TRACED(weft_barrier_all_on_gpu, nvshmem_barrier_all, void, (), (), on_gpu(true).barrier_all())
WEFT_EXPORT_TRACED(weft_sync_all_on_gpu, nvshmem_sync_all, void, (), (), on_gpu(false).sync_all())
WEFT_EXPORT_TRACED(weft_team_barrier_on_gpu, nvshmem_barrier, int, (shmem_team_t team), (team),
                   on_gpu(true).team_barrier(team))
WEFT_EXPORT_TRACED(weft_team_sync_on_gpu, nvshmem_team_sync, int, (shmem_team_t team), (team),
                   on_gpu(false).team_sync(team))
WEFT_EXPORT_AS(weft_init_status, nvshmemx_init_status, int, (), weft::api::init_status())
