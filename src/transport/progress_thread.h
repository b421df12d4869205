// The thread that serves while the program computes. It knows how to sleep; what to do on waking is its owner's.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <thread>

#include "weft/base/descriptor.h"

namespace weft::transport {

class ProgressThread {
 public:
  // Until when the thread sleeps, unless the alarm rings first.
  struct Rest {
    std::optional<std::chrono::nanoseconds> limit;
    int descriptor = -1;  // or until this is readable
  };

  ProgressThread();
  ~ProgressThread() { stop(); }

  void start(std::function<Rest()> turn);
  void stop();

  // There is one alarm, and each call replaces its time.
  void set_alarm(std::chrono::nanoseconds delay);

 private:
  void sleep(const Rest& rest);

  Descriptor alarm_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace weft::transport
