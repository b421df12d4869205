#include "weft/base/waits.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "weft/base/settings.h"
#include "weft/base/this_call.h"

namespace weft {
namespace {

using Clock = LongWait::Clock;

// A wait that is not mentioned for this long has ended, or its process was stopped. Neither counts towards a stall.
constexpr std::chrono::seconds kSilence(1);

constexpr double kSecondsUntilReport = 60;

struct Mention {
  std::string what;
  Clock::time_point when;
  bool reported = false;
};

struct Register {
  std::mutex lock;
  std::map<const LongWait*, Mention> waits;
  std::function<void(const Stall&)> report;
};

// Never destroyed: threads may wait while the process exits.
Register& all() {
  static Register& only = *new Register;
  return only;
}

Stall stall_after(double seconds) {
  const bool ends = settings().timeout.has_value();
  return {fmt::format("no progress for {} s{}", seconds,
                      ends ? ", so WEFT_TIMEOUT ends the job" : ". The job goes on; WEFT_TIMEOUT would end it"),
          ends};
}

}  // namespace

void LongWait::restart() {
  if (mentions_ != 0) {
    const std::lock_guard lock(all().lock);
    all().waits.erase(this);
  }
  last_ = Clock::now();
  age_ = {};
  mentions_ = 0;
}

bool LongWait::is_due(unsigned turn) {
  if (turn >= kTurns) return is_due();
  restart();
  return false;
}

void LongWait::mention(std::string what) {
  const Clock::time_point now = Clock::now();
  age_ += std::min<Clock::duration>(now - std::exchange(last_, now), kSilence);
  const double limit = settings().timeout.value_or(settings().report_after.value_or(kSecondsUntilReport));

  std::unique_lock lock(all().lock);
  Mention& mention = all().waits[this];
  mention = {std::move(what), now, mentions_++ != 0 && mention.reported};
  if (std::chrono::duration<double>(age_).count() < limit) return;
  if (std::exchange(mention.reported, true) && !settings().timeout) return;
  const auto report = all().report;
  lock.unlock();
  if (report) report(stall_after(limit));
}

void LongWait::mention_in_call(std::string_view for_what) {
  mention(fmt::format("in {}, {}", *this_call != '\0' ? this_call : "the background", for_what));
}

std::string describe_waits() {
  const std::lock_guard lock(all().lock);
  std::erase_if(all().waits, [now = Clock::now()](const auto& wait) { return now - wait.second.when > kSilence; });
  std::set<std::string> lines;
  for (auto& [unused, mention] : all().waits) {
    mention.reported = true;
    lines.insert(mention.what);
  }
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

void report_stalls_to(std::function<void(const Stall&)> report) {
  const std::lock_guard lock(all().lock);
  all().report = std::move(report);
}

}  // namespace weft
