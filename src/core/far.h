// The job's side of the progress engine. It exists when some PE is far, or the GPUs cannot apply their own atomics.
#pragma once

#include <vector>

#include "weft/core/gpu_side.h"
#include "weft/core/heap.h"
#include "weft/transport/engine.h"

namespace weft::core {

class Far {
 public:
  // Collective, as are open and the engine's close. `gpu`, if there is one yet, picks the network card.
  Far(Peers& peers, const GpuSide* gpu, const SegmentMap& globals, const Heap& host_heap);

  // Serves the GPU heap and the kernels' commands too.
  void open(GpuSide& gpu);

  // Collective. Follows a heap as it grows and shrinks.
  void add(Segment segment, const Heap& heap, Range chunk);
  void remove(Segment segment, Range chunk) { engine_.remove_range({segment, chunk.offset}); }

  transport::Engine& engine() { return engine_; }

  // For operations that no quiet need wait for.
  transport::Queue& unquieted() { return unquieted_; }

  void fence(transport::Queue& queue);

 private:
  void add_chunks(Segment segment, const Heap& heap);

  Peers& peers_;
  GpuSide* posting_ = nullptr;  // if its kernels post to the card
  transport::Engine engine_;
  transport::Queue unquieted_;
  std::vector<int> half_near_;  // in host memory, but not in the GPU heap
};

}  // namespace weft::core
