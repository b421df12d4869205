// Who drives the protocol, and when: the engine's lock, the program's threads while they wait, and the background
// thread otherwise.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "weft/transport/pacer.h"
#include "weft/transport/progress_thread.h"
#include "weft/transport/protocol.h"
#include "weft/transport/ring_server.h"

namespace weft::transport {

class Driver {
 public:
  using Lock = std::unique_lock<std::mutex>;
  using Fail = std::function<void(const std::string&)>;

  // `shuffler` may be null.
  Driver(Transport& transport, Protocol& protocol, Shuffler* shuffler, Fail fail);

  void stop() { thread_.stop(); }

  // Runs `step(lock)` for one of the program's threads, and leaves what it has not finished to the background thread.
  template <class Step>
  void run(Step step) {
    Lock lock(mutex_);
    try {
      step(lock);
      hand_over();
    } catch (const std::exception& error) {
      fail(error);
    }
  }

  // Within run(): drives progress until `done()`. Other threads get the lock between idle turns.
  template <class Condition>
  void wait(Lock& lock, Condition done) {
    for (unsigned idle = 0; !done();) {
      idle = drive() ? 0 : idle + 1;
      if (idle == 0) continue;
      lock.unlock();
      pause_briefly(idle);
      lock.lock();
    }
  }

  // Within run(): one turn of such a wait.
  bool drive();

  // Within run(). From then on the background thread never sleeps for long, as a kernel cannot wake it.
  void serve(wire::Ring& ring);
  RingServer* ring() { return ring_ ? &*ring_ : nullptr; }

  Pacer& pacer() { return pacer_; }

 private:
  using Clock = std::chrono::steady_clock;

  void hand_over() {
    if (!alarm_for_work_ && (protocol_.has_unsent() || asleep_)) wake_for_work();
  }
  void wake_for_work();
  void extend_standby(Clock::time_point now);
  [[noreturn]] void fail(const std::exception& error);

  bool progress();
  bool needs_progress() const { return protocol_.needs_progress() || (shuffler_ != nullptr && shuffler_->holds_any()); }
  bool spin_for_kernels(Lock& lock, Clock::time_point now);
  ProgressThread::Rest background_turn();

  Transport& transport_;
  Protocol& protocol_;
  Shuffler* const shuffler_;
  const Fail fail_;
  std::mutex mutex_;
  Pacer pacer_;
  std::optional<RingServer> ring_;

  // While the program drives progress it keeps putting off the background thread's alarm. That costs less than
  // waking the thread to look, and keeps it off the network's descriptor, where each message would wake it.
  std::chrono::nanoseconds standby_{};
  Clock::time_point standby_until_;
  Clock::time_point last_alarm_for_work_;
  bool alarm_for_work_ = false;  // the alarm is set sooner than that
  bool asleep_ = false;          // until the network wakes it

  // The background thread's own.
  Clock::time_point last_work_;
  std::uint64_t ring_tickets_ = 0;
  Clock::time_point last_command_;
  Clock::time_point core_shared_until_;

  ProgressThread thread_;
};

}  // namespace weft::transport
