// The long waits of this PE. Whatever waits says so now and then; one that has lasted too long is a stall.
//
// Nothing is done when a wait ends, so a short one costs nothing. It counts as over once it is no longer mentioned.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace weft {

class LongWait {
 public:
  using Clock = std::chrono::steady_clock;

  // How often a wait is mentioned.
  static constexpr std::chrono::milliseconds kPeriod{100};

  // A loop that spins need only look at these turns.
  static constexpr bool looks_at(unsigned turn) { return turn % kTurns == kTurns - 1; }

  // A wait has begun.
  LongWait() : last_(Clock::now()) {}
  ~LongWait() { restart(); }
  LongWait(const LongWait&) = delete;
  LongWait& operator=(const LongWait&) = delete;

  // Another wait begins.
  void restart();

  // Whether it is time to mention the wait. The second form restarts it at a loop's first look.
  bool is_due() const { return Clock::now() - last_ >= kPeriod; }
  bool is_due(unsigned turn);

  // `what` reads well after a PE's name: "in shmem_set_lock, for the lock at 0x5570". Reports a stall if this is one.
  void mention(std::string what);
  void mention_in_call(std::string_view for_what);  // which is the calling thread's
  unsigned mentions() const { return mentions_; }

 private:
  static constexpr unsigned kTurns = 64;

  Clock::time_point last_;
  Clock::duration age_{};
  unsigned mentions_ = 0;
};

// One line for each long wait under way. None of them is reported as a stall again.
std::string describe_waits();

struct Stall {
  std::string heading;  // of the report
  bool ends_job;
};

// Says who is told of a stall, on the thread that mentions it.
void report_stalls_to(std::function<void(const Stall&)> report);

}  // namespace weft
