#include "weft/bootstrap/ending.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <thread>

#include "weft/base/log.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

// Returns in one thread only, and makes sure that the process exits even if that thread gets stuck.
void begin_exit(int status) {
  static std::atomic<pid_t> exiting;  // a pid, so that a forked child does not take its parent's turn for its own
  if (exiting.exchange(getpid()) == getpid()) {
    for (;;) pause();
  }
  flush_output();
  try {
    run_in_background([status] {
      std::this_thread::sleep_for(3s);
      _exit(status);
    });
  } catch (const std::system_error&) {
    log_line("no thread is left to bound the time that this PE takes to exit");
  }
}

// This one waits for every stream, so it hangs while a thread is reading standard input.
[[noreturn]] void finish_exit(int status) {
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

void exit_process(int status, const std::function<void()>& last_words) {
  begin_exit(status);
  if (last_words) last_words();
  finish_exit(status);
}

void exit_alone(int status, std::string_view message) {
  exit_process(status, [&] {
    if (!message.empty()) log_line(message);
  });
}

void flush_output() {
  if (ftrylockfile(stdout) != 0) return;
  std::fflush(stdout);
  funlockfile(stdout);
}

void run_in_background(std::function<void()> work) {
  // A thread inherits the mask, so no signal can reach it even for a moment.
  struct Blocked {
    sigset_t before{};
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  std::thread(std::move(work)).detach();
}

}  // namespace weft
