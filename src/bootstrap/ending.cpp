#include "weft/bootstrap/ending.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <thread>

#include "weft/base/log.h"
#include "weft/base/ticker.h"
#include "weft/bootstrap/socket.h"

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

bool claim_on_this_host(const std::string& job) {
  const std::size_t name = std::hash<std::string>()(fmt::format("{}/{}", geteuid(), job));
  const Address address = local_address(std::as_bytes(std::span(&name, 1)));
  const int held = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool taken = bind(held, address.get(), address.length) != 0 && errno == EADDRINUSE;
  if (taken) close(held);
  return !taken;
}

void run_in_background(std::function<void()> work) {
  const SignalsBlocked blocked;
  std::thread(std::move(work)).detach();
}

}  // namespace weft
