#include "weft/base/ticker.h"

#include <condition_variable>
#include <mutex>

namespace weft {

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Ticker::Ticker(std::chrono::milliseconds period, std::function<void()> tick) {
  const SignalsBlocked blocked;
  thread_ = std::jthread([period, tick = std::move(tick)](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any sleep;
    while (!sleep.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) tick();
  });
}

}  // namespace weft
