// The tables that a traced job prints.
#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "weft/base/log.h"
#include "weft/core/timeline.h"

namespace weft::core {
namespace {

// With more PEs than this, a table shows only its largest entries.
constexpr int kShown = 16;

using Bytes = std::function<std::uint64_t(int from, int to)>;

std::string matrix(int n_pes, const Bytes& bytes) {
  std::string text = fmt::format("\n{:>9}", "from \\ to");
  for (int to = 0; to < n_pes; ++to) text += fmt::format("{:>11}", fmt::format("PE {}", to));
  for (int from = 0; from < n_pes; ++from) {
    text += fmt::format("\n{:>9}", fmt::format("PE {}", from));
    for (int to = 0; to < n_pes; ++to)
      text += fmt::format("{:>11}", bytes(from, to) != 0 ? format_bytes(bytes(from, to)) : "-");
  }
  return text;
}

std::string traffic(const char* title, int n_pes, const Bytes& bytes) {
  std::vector<std::pair<int, int>> pairs;
  for (int from = 0; from < n_pes; ++from) {
    for (int to = 0; to < n_pes; ++to) {
      if (bytes(from, to) != 0) pairs.emplace_back(from, to);
    }
  }
  if (pairs.empty()) return fmt::format("\n{}: none", title);
  if (n_pes <= kShown) return fmt::format("\n{}:{}", title, matrix(n_pes, bytes));

  std::ranges::stable_sort(pairs, std::greater(), [&](auto pair) { return bytes(pair.first, pair.second); });
  const std::size_t shown = std::min<std::size_t>(kShown, pairs.size());
  std::string text = fmt::format("\n{}, for the {} busiest of {} pairs:", title, shown, pairs.size());
  for (const auto& [from, to] : std::span(pairs).first(shown)) {
    text += fmt::format("\n  PE {} to PE {}: {}", from, to, format_bytes(bytes(from, to)));
  }
  return text;
}

std::string waiting(const std::vector<TraceTotals>& totals) {
  std::vector<int> pes(totals.size());
  std::iota(pes.begin(), pes.end(), 0);
  const bool many = pes.size() > kShown;
  if (many) {
    std::ranges::stable_sort(pes, std::greater(), [&](int pe) { return totals[pe].waiting; });
    pes.resize(kShown);
  }
  std::string text = fmt::format("\nTime spent waiting{}:", many ? ", for the PEs with the most" : "");
  for (const int pe : pes) {
    const auto waited = static_cast<double>(totals[pe].waiting);
    text += fmt::format("\n{:>9}{:>12.3f} ms{:>5.0f}%", fmt::format("PE {}", pe), waited / 1e6,
                        100 * waited / static_cast<double>(totals[pe].nanoseconds));
  }
  return text;
}

std::string dropped(const std::vector<TraceTotals>& totals) {
  std::uint64_t in_all = 0;
  std::uint64_t most = 0;
  for (const TraceTotals& one : totals) {
    in_all += one.dropped;
    most = std::max(most, one.events + one.dropped);
  }
  if (in_all == 0) return "";
  return fmt::format(
      "\nThe timeline lacks the last {} events of {} of the PEs; the tables count them. WEFT_TRACE_EVENTS={} would "
      "keep all",
      in_all, std::ranges::count_if(totals, [](const TraceTotals& one) { return one.dropped != 0; }), most);
}

}  // namespace

std::string summarise_trace(const std::vector<TraceTotals>& totals) {
  const auto n_pes = static_cast<int>(totals.size());
  return traffic("Bytes moved by host and stream calls", n_pes,
                 [&](int from, int to) { return totals[from].put[to] + totals[to].got[from]; }) +
         traffic("Bytes given in collectives", n_pes, [&](int from, int to) { return totals[from].shared[to]; }) +
         waiting(totals) + dropped(totals);
}

}  // namespace weft::core
