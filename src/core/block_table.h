// Under WEFT_CHECK, the kernels' copy of the GPU heap's ledger. Kernels may be reading it while it changes.
#pragma once

#include <vector>

#include "weft/base/gpu.h"
#include "weft/core/allocator.h"
#include "weft/wire/kernel_view.h"

namespace weft::core {

class BlockTable {
 public:
  // `list` is in GPU memory, and empty.
  BlockTable(Gpu& gpu, BlockList& list) : gpu_(gpu), list_(list) {}

  // A Ledger::Mirror.
  void operator()(Range block);

 private:
  void grow();

  Gpu& gpu_;
  BlockList& list_;
  Range* on_gpu_ = nullptr;
  std::size_t room_ = 0;
  std::vector<Range> blocks_;
};

}  // namespace weft::core
