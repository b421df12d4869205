// One PE's record for WEFT_TRACE, and the file and tables that PE 0 makes of them all. Any thread may add to it.
#pragma once

#include <atomic>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "weft/core/trace.h"

namespace weft::core {

// What one PE has done in all. It is counted whether or not the events were kept.
struct TraceTotals {
  std::uint64_t nanoseconds;
  std::uint64_t waiting;
  std::uint64_t events;
  std::uint64_t dropped;
  // By PE.
  std::vector<std::uint64_t> put;
  std::vector<std::uint64_t> got;
  std::vector<std::uint64_t> shared;  // in collectives
};

// `totals` is by PE.
std::string summarise_trace(const std::vector<TraceTotals>& totals);

class Timeline {
 public:
  static constexpr int kNoPe = -1;
  static std::int64_t now();

  // Collective, as is write. It makes the file at once, so that a bad path costs no run.
  Timeline(Job& job, std::string path);

  void add_call(const trace::Call& call, std::int64_t end);
  void add_wait(std::int64_t start, std::int64_t end);
  void add_share(int pe, std::uint64_t bytes) { shared_[pe] += bytes; }

  void write(Job& job);

 private:
  struct Event {
    const char* name;
    std::int64_t start;
    std::int64_t end;
    std::uint64_t bytes;
    int peer;
    int team;
    int thread;
    bool moves;
  };
  using Counts = std::vector<std::atomic<std::uint64_t>>;

  void add(const Event& event);
  std::uint64_t kept() const { return std::min<std::uint64_t>(count_, room_); }
  std::string to_json(int pe) const;
  std::vector<std::uint64_t> packed_totals() const;

  std::string path_;
  std::ofstream file_;  // on PE 0
  std::size_t room_;
  std::unique_ptr<Event[]> events_;  // NOLINT(modernize-avoid-c-arrays): its pages are not touched before their use
  std::int64_t origin_ = 0;
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<std::uint64_t> waiting_ = 0;
  Counts put_;
  Counts got_;
  Counts shared_;
};

}  // namespace weft::core
