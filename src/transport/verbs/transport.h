// The verbs transport, which mlx5 builds on.
#pragma once

#include <memory>

#include "weft/transport/kernel_queues.h"
#include "weft/transport/verbs/connector.h"

namespace weft::transport::verbs {

using MakeQueues = std::unique_ptr<KernelQueues>(const Card& card, Connector& connector, const Setup& setup);

// With `make_queues`, the card also takes its peers' atomics.
std::unique_ptr<Transport> open_transport(const Setup& setup, MakeQueues* make_queues = nullptr);

}  // namespace weft::transport::verbs
