#include "weft/transport/progress_thread.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <csignal>
#include <cstdint>

#include "weft/base/error.h"

namespace weft::transport {
namespace {

using namespace std::chrono_literals;

timespec to_timespec(std::chrono::nanoseconds time) { return {time / 1s, (time % 1s).count()}; }

// The thread usually shares a core with a PE that computes, and must get it on waking. Since Linux 6.12 a thread with
// a shorter time slice does; older kernels favour sleepers anyway. It is a hint, so failure does not matter.
void ask_for_prompt_wakeups() {
  struct {  // sched_attr, which glibc lacks before 2.41
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 && attributes.policy == SCHED_OTHER) {
    attributes.runtime = std::chrono::nanoseconds(100us).count();
    syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
  prctl(PR_SET_TIMERSLACK, std::chrono::nanoseconds(1us).count());
}

// The program's handlers must not run on this thread. Faults stay open, for debuggers and sanitizers.
void block_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace

ProgressThread::ProgressThread()
    : alarm_(check_system(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "create a timer")) {}

void ProgressThread::start(std::function<Rest()> turn) {
  thread_ = std::thread([this, turn = std::move(turn)] {
    block_signals();
    pthread_setname_np(pthread_self(), "weft-progress");
    ask_for_prompt_wakeups();
    // A turn may replace the alarm that stop() has set, so look after it.
    for (Rest rest = turn(); !stopping_; rest = turn()) sleep(rest);
  });
}

void ProgressThread::stop() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  set_alarm(1ns);
  thread_.join();
}

void ProgressThread::set_alarm(std::chrono::nanoseconds delay) {
  const itimerspec once{{}, to_timespec(delay)};
  timerfd_settime(alarm_.get(), 0, &once, nullptr);
}

void ProgressThread::sleep(const Rest& rest) {
  if (rest.limit == 0ns) return;
  pollfd sources[] = {{alarm_.get(), POLLIN, 0}, {rest.descriptor, POLLIN, 0}};
  const timespec limit = to_timespec(rest.limit.value_or(0ns));
  ppoll(sources, std::size(sources), rest.limit ? &limit : nullptr, nullptr);
  if (sources[0].revents != 0) {
    std::uint64_t rings = 0;
    [[maybe_unused]] const auto cleared = read(alarm_.get(), &rings, sizeof rings);
  }
}

}  // namespace weft::transport
