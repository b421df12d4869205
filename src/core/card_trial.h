// The trial at start-up of the path by which kernels post to the card.
#pragma once

#include "weft/core/gpu_side.h"
#include "weft/transport/engine.h"

namespace weft::core {

// Collective. A kernel writes, reads and updates a word of the next PE. If a step fails, the job ends with its name and
// what to check.
void try_card(Peers& peers, GpuSide& gpu, transport::Engine& engine);

}  // namespace weft::core
