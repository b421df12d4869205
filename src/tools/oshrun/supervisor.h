// Starts the PEs of a job, holds their rendezvous, and sees every one of them out.
#pragma once

#include "weft/tools/oshrun/options.h"

namespace weft {

// Returns the job's status once no PE is left.
int run_job(const RunOptions& options);

}  // namespace weft
