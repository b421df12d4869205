// Calls that are ordered with a stream.
#include "weft/api/host_calls.h"
#include "weft/core/job.h"

namespace weft::api {

void barrier_all_on_stream(CUstream_st* stream) { core::Job::current().need_gpu().gpu().barrier_all_on(stream); }

}  // namespace weft::api
