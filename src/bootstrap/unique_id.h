// A job that needs no launcher: one process makes an id, the program hands it round, and every PE joins with it.
#pragma once

#include <memory>

#include "weft/bootstrap/bootstrap.h"
#include "weft/bootstrap/protocol.h"

namespace weft {

enum class Reach { this_host, network };

// Starts a rendezvous for one job in a thread of this process, which need not be a PE but must outlive the job.
UniqueId make_unique_id(Reach reach = Reach::network);

// Collective. Dropping the result leaves the job; a PE that exits while it holds it ends the job.
std::shared_ptr<Bootstrap> join_by_id(const UniqueId& id, int rank, int size);

}  // namespace weft
