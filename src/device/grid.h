// The group of a whole grid, which must be launched cooperatively. Apart from the other groups, as CUDA's header for
// it takes longer to compile than all of shmem.h.
#pragma once

#include <cooperative_groups.h>

#include "weft/device/kernel_groups.h"

namespace weft::device {

struct Grid : Spread {
  WEFT_INLINE void sync() const { cooperative_groups::this_grid().sync(); }
};

}  // namespace weft::device
