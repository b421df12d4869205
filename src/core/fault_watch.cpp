#include "weft/core/fault_watch.h"

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "weft/platform/host.h"

namespace weft::core {

FaultWatch::FaultWatch(const FaultRecord& record, std::function<void(const FaultRecord&)> report)
    : thread_([&record, report = std::move(report)](const std::stop_token& stop) {
        constexpr std::chrono::milliseconds kPeriod(50);
        std::mutex unshared;
        std::unique_lock lock(unshared);
        std::condition_variable_any sleep;
        while (!stop.stop_requested()) {
          // Pairs with the release in device::report.
          if (platform::Host::load_acquire(&record.ready) != 0) report(record);
          sleep.wait_for(lock, stop, kPeriod, [] { return false; });
        }
      }) {}

}  // namespace weft::core
