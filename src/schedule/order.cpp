#include <algorithm>
#include <map>
#include <tuple>

#include "weft/schedule/proof.h"

namespace weft::schedule {
namespace {

// The steps at the two ends of a sender, a receiver and a channel.
struct Link {
  std::vector<int> sends;
  std::vector<int> receives;
};

void match_messages(const Schedule& schedule, Order& order) {
  std::map<std::tuple<int, int, int>, Link> links;
  for (int step = 0; step < std::ssize(schedule.steps); ++step) {
    const Step& mine = schedule.steps[step];
    const Block& block = schedule.blocks[mine.block];
    const auto join = [&](std::vector<int>& end, const char* way, int peer) {
      if (!end.empty() && schedule.steps[end.back()].block != mine.block) {
        schedule.fail(step, "another block also {} GPU {} on channel {}, so their messages have no order ({})", way,
                      peer, block.channel, schedule.where(end.back()));
      }
      end.push_back(step);
    };
    if (mine.type->sends) join(links[{block.gpu, block.send_peer, block.channel}].sends, "sends to", block.send_peer);
    if (mine.type->receives) {
      join(links[{block.receive_peer, block.gpu, block.channel}].receives, "receives from", block.receive_peer);
    }
  }

  for (const auto& [ends, link] : links) {
    const auto [sender, receiver, channel] = ends;
    const std::size_t pairs = std::min(link.sends.size(), link.receives.size());
    for (std::size_t i = 0; i < pairs; ++i) {
      const int sent = schedule.steps[link.sends[i]].count;
      if (const int wanted = schedule.steps[link.receives[i]].count; wanted != sent) {
        schedule.fail(link.receives[i], "it receives cnt=\"{}\", but the matching send has cnt=\"{}\" ({})", wanted,
                      sent, schedule.where(link.sends[i]));
      }
      order.causes[link.receives[i]].sender = link.sends[i];
    }
    if (link.sends.size() > pairs) {
      schedule.fail(link.sends[pairs], "no step of GPU {} receives this send on channel {}", receiver, channel);
    }
    if (link.receives.size() > pairs) {
      schedule.fail(link.receives[pairs], "no step of GPU {} sends to this receive on channel {}", sender, channel);
    }
  }
}

// Each step of the cycle waits for the next.
[[noreturn]] void report_deadlock(const Schedule& schedule, const std::vector<int>& cycle) {
  constexpr std::size_t kShown = 8;
  std::string chain;
  for (std::size_t i = 1; i < std::min(cycle.size(), kShown); ++i) {
    chain += fmt::format("({}), which waits for ", schedule.where(cycle[i]));
  }
  if (cycle.size() > kShown) chain += fmt::format("{} more in turn, and the last for ", cycle.size() - kShown);
  schedule.fail(cycle.front(), "deadlock: it waits for {}this step", chain);
}

// Depth first, which keeps steps that have to do with each other close together.
void sort_steps(const Schedule& schedule, Order& order) {
  enum class State : std::uint8_t { unseen, waiting, done };
  std::vector<State> states(schedule.steps.size());
  std::vector<int> path;
  for (int start = 0; start < std::ssize(states); ++start) {
    if (states[start] == State::unseen) path.push_back(start);
    while (!path.empty()) {
      const int step = path.back();
      states[step] = State::waiting;
      const auto causes = order.causes[step].all();
      const auto* const cause = std::find_if(causes.begin(), causes.end(),
                                             [&](int one) { return one != kNone && states[one] != State::done; });
      if (cause == causes.end()) {
        states[step] = State::done;
        order.sequence.push_back(step);
        path.pop_back();
      } else if (states[*cause] == State::waiting) {
        report_deadlock(schedule, {std::find(path.begin(), path.end(), *cause), path.end()});
      } else {
        path.push_back(*cause);
      }
    }
  }
}

}  // namespace

Order find_order(const Schedule& schedule) {
  Order order;
  for (int step = 0; step < std::ssize(schedule.steps); ++step) {
    const bool first = step == schedule.blocks[schedule.steps[step].block].first_step;
    order.causes.push_back({.previous = first ? kNone : step - 1, .dependency = schedule.steps[step].after});
  }
  match_messages(schedule, order);
  sort_steps(schedule, order);
  return order;
}

}  // namespace weft::schedule
