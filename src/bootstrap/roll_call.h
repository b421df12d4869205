// The report of a stall: what every PE says that it is waiting for.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weft/base/waits.h"

namespace weft {

class RollCall {
 public:
  using Clock = std::chrono::steady_clock;

  // How long a PE has to answer.
  static constexpr std::chrono::seconds kPatience{2};

  enum class Standing : char { not_joined, asked, answered, left };

  RollCall(Stall stall, std::vector<Standing> pes) : stall_(std::move(stall)), pes_(std::move(pes)) {}

  // `waits` is from describe_waits.
  void answer(int pe, std::string_view waits);

  Clock::time_point deadline() const { return deadline_; }
  bool is_over() const;
  bool ends_job() const { return stall_.ends_job; }
  std::string report() const;

 private:
  Stall stall_;
  std::vector<Standing> pes_;
  std::map<int, std::string> waits_;
  Clock::time_point deadline_ = Clock::now() + kPatience;
};

// The report of a PE that can ask no other, and says `why`. One PE of `job` on each host prints it.
void report_alone(const Stall& stall, int pe, const std::string& waits, const std::string& job, std::string_view why);

}  // namespace weft
