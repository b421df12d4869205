// The words for a Fault, whether the host or a kernel ran into it.
#pragma once

#include <string>

#include "weft/core/job.h"
#include "weft/wire/fault.h"

namespace weft::core {

enum class Side : bool { host, kernel };

std::string explain(const Job& job, const Fault& fault, Side side);

}  // namespace weft::core
