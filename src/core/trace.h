// Watching host calls: as NVTX ranges for a profiler, and for the timeline of WEFT_TRACE.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/collectives/request.h"
#include "weft/device/port.h"

namespace weft::core {

class Job;

namespace trace {

// The one thing that a call reads while nothing watches. It changes only in shmem_init.
[[gnu::visibility("hidden")]] inline bool on = false;

// What the calling thread has done in its current call. Times are the steady clock's nanoseconds.
struct Call {
  const char* name;  // null between calls
  bool moves;
  device::Traffic traffic;
  int team;  // of a collective, whose `traffic` has no PE
  std::int64_t start;
  std::int64_t wait_start;  // 0 unless a wait is still to be recorded
  std::int64_t wait_end;
};
[[gnu::tls_model("initial-exec"), gnu::visibility("hidden")]] inline thread_local Call call{};

inline bool is_between_calls() { return call.name == nullptr; }

// Whether a profiler is attached or WEFT_TRACE is set.
bool is_wanted();

// Both are collective. The second writes the timeline.
void start(Job& job);
void finish(Job& job);

// Lasts for one exported call.
class Span {
 public:
  [[gnu::cold]] explicit Span(const char* name) noexcept;
  [[gnu::cold]] ~Span();
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
};

inline void note(const device::Traffic& traffic) {
  if (WEFT_LIKELY(!on)) return;
  call.moves = true;
  call.traffic = traffic;
}

[[gnu::cold]] void note_collective(const collectives::Request& request);

// Lasts for a wait, or for one of its turns.
class Waiting {
 public:
  explicit Waiting(unsigned turns = 0) {
    if (!WEFT_LIKELY(!on)) begin(turns);
  }
  ~Waiting() {
    if (!WEFT_LIKELY(!on)) end();
  }
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;

 private:
  [[gnu::cold]] static void begin(unsigned turns);
  [[gnu::cold]] static void end();
};

}  // namespace trace
}  // namespace weft::core
