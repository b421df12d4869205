// The plug-in's own .cu files, each of which has a view of the job and kernels to load.
#pragma once

#include <cuda_runtime.h>

#include <vector>

#include "weft/wire/kernel_view.h"

namespace weft::gpu {

struct OwnUnit {
  int (*fill)(const KernelView*);
  cudaError_t (*load)();
};

inline std::vector<OwnUnit>& own_units() {
  static std::vector<OwnUnit> units;
  return units;
}

// Loads kernels now: a lazy load at the first launch would wait for the program's running kernels.
template <class... Kernels>
cudaError_t load(Kernels... kernels) {
  cudaFuncAttributes unused;
  (cudaFuncGetAttributes(&unused, kernels), ...);
  return cudaGetLastError();
}

}  // namespace weft::gpu

// Once in each such file, with all of its kernels.
#define WEFT_OWN_UNIT(...)                                                                                             \
  [[maybe_unused]] static const bool own_unit_is_listed =                                                              \
      (::weft::gpu::own_units().push_back({::weft::device::fill_view, [] { return ::weft::gpu::load(__VA_ARGS__); }}), \
       true)
