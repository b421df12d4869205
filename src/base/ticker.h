// The library's own threads, which receive none of the program's signals.
#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

namespace weft {

// A thread inherits its creator's mask, so no signal can reach one that starts in this scope, even for a moment.
class SignalsBlocked {
 public:
  SignalsBlocked();
  ~SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

// Calls `tick` in a thread after each period, for as long as it lives.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds period, std::function<void()> tick);

 private:
  std::jthread thread_;
};

}  // namespace weft
