#include "weft/transport/driver.h"

#include <algorithm>
#include <cstdlib>

namespace weft::transport {
namespace {

using namespace std::chrono_literals;

// A wake-up costs 5 to 20 µs of CPU, so at the longest nap the thread takes under 2% of a core.
constexpr std::chrono::nanoseconds kShortestStandby = 100us;
constexpr std::chrono::nanoseconds kLongestNap = 1ms;

// For work that cannot wake the thread. Looking adds at most an eighth to the time since there was last any.
std::chrono::nanoseconds nap_after(std::chrono::nanoseconds idle) {
  return idle < 50us ? 0ns : std::min(idle / 8, kLongestNap);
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

bool Driver::drive() {
  pacer_.note_wait();
  driven_.store(true, std::memory_order_relaxed);
  const bool any = protocol_.progress();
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

  const bool worked = protocol_.progress();
  if (worked) last_work_ = Clock::now();
  if (driven) return {standby_};
  if (worked || !transport_.arm()) return {0ns};
  if (protocol_.needs_progress()) return {nap_after(Clock::now() - last_work_), transport_.descriptor()};
  asleep_ = true;
  return {std::nullopt, transport_.descriptor()};
}

}  // namespace weft::transport
