// The groups of a kernel.
#pragma once

#include "weft/device/group.h"
#include "weft/platform/device.h"

namespace weft::device {

struct Block {
  WEFT_INLINE unsigned rank() const {
    return platform::Device::thread_x() + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  WEFT_INLINE unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
  WEFT_INLINE void sync() const { __syncthreads(); }
};

// The last warp of a block may be partial.
struct Warp {
  WEFT_INLINE static unsigned lanes() { return platform::Device::warp_size(); }

  WEFT_INLINE unsigned rank() const { return Block().rank() % lanes(); }
  WEFT_INLINE unsigned size() const {
    const unsigned left = Block().size() - Block().rank() / lanes() * lanes();
    return left < lanes() ? left : lanes();
  }
  WEFT_INLINE void sync() const { __syncwarp(~0ULL >> (64 - size())); }
};

// All threads of a grid that exists for one call, so that the kernel's start and end synchronise them.
struct Spread {
  WEFT_INLINE unsigned rank() const {
    return (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) * Block().size() + Block().rank();
  }
  WEFT_INLINE unsigned size() const { return gridDim.x * gridDim.y * gridDim.z * Block().size(); }
  WEFT_INLINE void sync() const {}
};

}  // namespace weft::device
