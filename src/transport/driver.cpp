#include "weft/transport/driver.h"

#include <algorithm>
#include <cstdlib>

namespace weft::transport {
namespace {

using namespace std::chrono_literals;

// A wake-up costs 5 to 20 µs of CPU, so at the longest nap the thread takes under 2% of a core.
constexpr std::chrono::nanoseconds kShortestNap = 20us;
constexpr std::chrono::nanoseconds kLongestNap = 1ms;

// While the program drives progress, the thread only looks now and then whether it still does.
constexpr std::chrono::nanoseconds kShortestStandby = 100us;

// A kernel that has posted is likely to post again soon.
constexpr std::chrono::nanoseconds kSpinForKernels = 2ms;

// For work that cannot wake the thread. Looking adds at most an eighth to the time since there was last any.
std::chrono::nanoseconds nap_after(std::chrono::nanoseconds idle) {
  return std::clamp(idle / 8, kShortestNap, kLongestNap);
}

}  // namespace

Driver::Driver(Transport& transport, Protocol& protocol, Fail fail)
    : transport_(transport), protocol_(protocol), fail_(std::move(fail)) {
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
  ring_.emplace(protocol_, ring);
  thread_.set_alarm(kPackTime);
}

bool Driver::progress() {
  const bool served = ring_ && ring_->serve();
  return protocol_.progress() || served;
}

bool Driver::drive() {
  pacer_.note_wait();
  driven_.store(true, std::memory_order_relaxed);
  const bool any = progress();
  if (alarm_set_.load(std::memory_order_relaxed) && !protocol_.has_unsent()) {
    alarm_set_.store(false, std::memory_order_relaxed);
    asleep_ ? thread_.set_alarm(kShortestStandby) : thread_.cancel_alarm();
    asleep_ = false;
  } else if (std::exchange(asleep_, false)) {
    // Get it off the network's descriptor, where every message would wake it for nothing.
    thread_.set_alarm(kShortestStandby);
  }
  return any;
}

void Driver::wake_if_needed() {
  if (!protocol_.needs_progress()) return;
  alarm_set_.store(true, std::memory_order_relaxed);
  thread_.set_alarm(kPackTime);
}

ProgressThread::Rest Driver::background_turn() {
  const bool driven = driven_.exchange(false, std::memory_order_relaxed);
  standby_ = driven ? std::clamp(2 * standby_, kShortestStandby, kLongestNap) : 0ns;
  Lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    if (driven && !alarm_set_.load(std::memory_order_relaxed)) return {standby_};
    lock.lock();
  }
  asleep_ = false;
  alarm_set_.store(false, std::memory_order_relaxed);

  const bool worked = progress();
  const Clock::time_point now = Clock::now();
  if (worked) last_work_ = now;
  if (ring_ && std::exchange(ring_tickets_, ring_->taken()) != ring_->taken()) last_command_ = now;
  if (driven) return {standby_};
  if (worked || now - last_command_ < kSpinForKernels || !transport_.arm()) return {0ns};
  if (ring_ || protocol_.needs_progress()) return {nap_after(now - last_work_), transport_.descriptor()};
  asleep_ = true;
  return {std::nullopt, transport_.descriptor()};
}

}  // namespace weft::transport
