// Kernels that came after shmem_init and could not ask for their view themselves.
#include "weft/api/host_calls.h"
#include "weft/core/job.h"
#include "weft/core/units.h"

namespace weft::api {

using core::Job;

void refresh_views() {
  if (core::GpuSide* const side = Job::current().gpu_side()) side->publish();
}

int attach_module(void* handle, bool is_library) {
  core::add_module(handle, Job::current().need_gpu().gpu().find_view({handle, is_library}));
  return 0;
}

int detach_module(void* handle) {
  core::remove_module(handle);
  return 0;
}

}  // namespace weft::api
