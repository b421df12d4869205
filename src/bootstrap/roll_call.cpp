#include "weft/bootstrap/roll_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "weft/base/log.h"
#include "weft/bootstrap/ending.h"

namespace weft {
namespace {

constexpr std::size_t kMostLines = 40;

// "PE 1, PE 4 to PE 9". `pes` rises.
std::string name_pes(std::span<const int> pes) {
  std::string names;
  while (!pes.empty()) {
    std::size_t run = 1;
    while (run < pes.size() && pes[run] == pes[run - 1] + 1) ++run;
    if (run <= 4) run = 1;
    names += fmt::format("{}PE {}", names.empty() ? "" : ", ", pes[0]);
    if (run > 1) names += fmt::format(" to PE {}", pes[run - 1]);
    pes = pes.subspan(run);
  }
  return names;
}

// PEs that say the same share a line.
std::string list_waits(const std::map<int, std::string>& waits) {
  std::map<std::string, std::vector<int>> pes_by_wait;
  for (const auto& [pe, text] : waits) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) pes_by_wait[line].push_back(pe);
  }
  std::vector<std::pair<std::string, std::vector<int>>> groups(pes_by_wait.begin(), pes_by_wait.end());
  std::ranges::stable_sort(groups, {}, [](const auto& group) { return group.second.front(); });

  std::string list;
  for (const auto& [wait, pes] : std::span(groups).first(std::min(groups.size(), kMostLines))) {
    list += fmt::format("\n  {} wait{} {}", name_pes(pes), pes.size() == 1 ? "s" : "", wait);
  }
  if (groups.size() > kMostLines) list += fmt::format("\n  and {} more waits", groups.size() - kMostLines);
  return list;
}

}  // namespace

void RollCall::answer(int pe, std::string_view waits) {
  if (pes_.at(pe) != Standing::asked) return;
  pes_[pe] = Standing::answered;
  if (!waits.empty()) waits_[pe] = waits;
}

bool RollCall::is_over() const { return std::ranges::count(pes_, Standing::asked) == 0 || Clock::now() >= deadline_; }

std::string RollCall::report() const {
  std::string text = stall_.heading + list_waits(waits_);
  const auto list = [&](Standing standing, std::string_view state) {
    std::vector<int> pes;
    for (int pe = 0; pe < std::ssize(pes_); ++pe) {
      if (pes_[pe] == standing && !waits_.contains(pe)) pes.push_back(pe);
    }
    if (!pes.empty()) text += fmt::format("\n  {} {} {}", name_pes(pes), pes.size() == 1 ? "has" : "have", state);
  };
  list(Standing::answered, "not arrived: running, and in no long wait");
  list(Standing::not_joined, "not arrived: shmem_init was not called");
  list(Standing::left, "not arrived: shmem_finalize was called");
  list(Standing::asked, "not answered: stopped, or cut off");
  return text;
}

void report_alone(const Stall& stall, int pe, const std::string& waits, const std::string& job, std::string_view why) {
  if (!claim_on_this_host("stall " + job)) return;
  flush_output();
  log_line(fmt::format("{}{}\n  The other PEs cannot be asked: {}", stall.heading, list_waits({{pe, waits}}), why));
}

}  // namespace weft
