// A thread that looks for a kernel's fault record, since a kernel cannot call the host.
#pragma once

#include <functional>
#include <thread>

#include "weft/wire/fault.h"

namespace weft::core {

class FaultWatch {
 public:
  // `report` ends the job.
  FaultWatch(const FaultRecord& record, std::function<void(const FaultRecord&)> report);

 private:
  std::jthread thread_;
};

}  // namespace weft::core
