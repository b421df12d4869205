// Ending the job from any state: before it is joined, while it starts, or while it runs.
#pragma once

#include <memory>
#include <string_view>

#include "weft/bootstrap/bootstrap.h"

namespace weft::core {

// Keeps this process in the job until leave_job().
Bootstrap& enter_job(std::shared_ptr<Bootstrap> bootstrap);
void leave_job();

[[noreturn]] void exit_job(int status);

// "PE 3: shmem_malloc: <cause>", once for the job, and status 1.
[[noreturn]] void fail_job(std::string_view call, std::string_view cause);

}  // namespace weft::core
