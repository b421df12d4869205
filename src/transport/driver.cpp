#include "weft/transport/driver.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

namespace weft::transport {
namespace {

using namespace std::chrono_literals;

// A wake-up costs 5 to 20 µs of CPU, so at the longest nap the thread takes under 2% of a core.
constexpr std::chrono::nanoseconds kShortestNap = 20us;
constexpr std::chrono::nanoseconds kLongestNap = 1ms;

// How long the thread stands by after a short wait of the program's, and after a long one. Setting its alarm takes
// up to 8 µs in a virtual machine.
constexpr std::chrono::nanoseconds kShortestStandby = 100us;
constexpr std::chrono::nanoseconds kLongestStandby = 2ms;

// In a burst that outlasts one alarm, waking the thread every kPackTime would take most of the core.
constexpr std::chrono::nanoseconds kLongPackTime = 70us;

// A kernel that has posted is likely to post again soon.
constexpr std::chrono::nanoseconds kSpinForKernels = 2ms;

// For work that cannot wake the thread. Looking adds at most an eighth to the time since there was last any.
std::chrono::nanoseconds nap_after(std::chrono::nanoseconds idle) {
  return std::clamp(idle / 8, kShortestNap, kLongestNap);
}

}  // namespace

Driver::Driver(Transport& transport, Protocol& protocol, Shuffler* shuffler, Fail fail)
    : transport_(transport), protocol_(protocol), shuffler_(shuffler), fail_(std::move(fail)) {
  thread_.start([this] {
    try {
      return background_turn();
    } catch (const std::exception& error) {
      this->fail(error);
    }
  });
}

void Driver::fail(const std::exception& error) {
  fail_(error.what());
  std::abort();
}

void Driver::serve(wire::Ring& ring) {
  ring_.emplace(protocol_, ring, shuffler_);
  thread_.set_alarm(kPackTime);
}

bool Driver::progress() {
  const bool served = ring_ && ring_->serve();
  if (shuffler_ != nullptr) shuffler_->release_due();
  return protocol_.progress() || served;
}

bool Driver::drive() {
  pacer_.note_wait();
  const bool any = progress();
  const Clock::time_point now = Clock::now();
  if (alarm_for_work_ ? !protocol_.has_unsent() : now + standby_ / 8 >= standby_until_) extend_standby(now);
  return any;
}

void Driver::extend_standby(Clock::time_point now) {
  // A thread that is asleep on the descriptor must wake once to leave it, so its first alarm is left to ring.
  const bool put_off = !asleep_ || standby_ == 0ns || alarm_for_work_;
  standby_ = std::clamp(2 * standby_, kShortestStandby, kLongestStandby);
  standby_until_ = now + standby_;
  alarm_for_work_ = false;
  if (put_off) thread_.set_alarm(standby_);
}

void Driver::wake_for_work() {
  // A thread that stands by will wake soon enough for all but what is packed.
  if (!protocol_.has_unsent() && (standby_ != 0ns || !needs_progress())) return;
  alarm_for_work_ = true;
  thread_.set_alarm(Clock::now() - last_alarm_for_work_ < kLongPackTime ? kLongPackTime : kPackTime);
}

// Spinning is quickest on a core of the thread's own. On a shared one a yield gives up a whole time slice, where a
// thread that naps gets the core back on waking.
bool Driver::spin_for_kernels(Lock& lock, Clock::time_point now) {
  if (now - last_command_ > kSpinForKernels || now < core_shared_until_) return false;
  lock.unlock();
  sched_yield();
  if (Clock::now() - now > kShortestStandby) core_shared_until_ = now + 100ms;
  return true;
}

ProgressThread::Rest Driver::background_turn() {
  Lock lock(mutex_);
  asleep_ = false;
  const bool worked = progress();
  const Clock::time_point now = Clock::now();
  if (worked) last_work_ = now;
  if (std::exchange(alarm_for_work_, false)) last_alarm_for_work_ = now;
  if (ring_ && std::exchange(ring_tickets_, ring_->taken()) != ring_->taken()) last_command_ = now;
  if (now < standby_until_ && !protocol_.has_unsent()) {
    thread_.set_alarm(standby_until_ - now);
    return {};
  }
  standby_ = 0ns;
  if (worked || spin_for_kernels(lock, now) || !transport_.arm()) return {0ns};
  if (ring_ || needs_progress()) return {nap_after(now - last_work_), transport_.descriptor()};
  asleep_ = true;
  return {std::nullopt, transport_.descriptor()};
}

}  // namespace weft::transport
