#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <span>

#include "weft/schedule/proof.h"

namespace weft::schedule {
namespace {

// Two steps of different blocks that touch a chunk, by their places in the sequence.
struct Conflict {
  int earlier;
  int later;
  Chunk chunk;
  bool earlier_writes;
  bool later_writes;
};

// Each access need only be compared with the chunk's last write, and a write with the reads since.
void find_conflicts(const Schedule& schedule, const Order& order, bool aliased, int gpu, std::span<const int> places,
                    std::vector<Conflict>& conflicts) {
  struct History {
    int write = kNone;
    std::vector<int> reads;
  };
  std::vector<History> histories(schedule.cells(gpu));
  for (const int place : places) {
    const Step& step = schedule.steps[order.sequence[place]];
    const auto meet = [&](int earlier, Chunk chunk, bool earlier_writes, bool later_writes) {
      if (earlier == kNone || schedule.steps[order.sequence[earlier]].block == step.block) return;
      if (!conflicts.empty() && conflicts.back().earlier == earlier && conflicts.back().later == place) return;
      conflicts.push_back({earlier, place, chunk, earlier_writes, later_writes});
    };
    const int source = schedule.cell(gpu, step.source, aliased);
    const int dest = schedule.cell(gpu, step.dest, aliased);
    if (step.type->reads_source && step.type->writes && source != dest && std::abs(source - dest) < step.count) {
      schedule.fail(order.sequence[place], "race: its source and its destination overlap in part");
    }
    for (int i = 0; step.type->reads_source && i < step.count; ++i) {
      meet(histories[source + i].write, step.source + i, true, false);
      histories[source + i].reads.push_back(place);
    }
    for (int i = 0; step.type->writes && i < step.count; ++i) {
      History& history = histories[dest + i];
      meet(history.write, step.dest + i, true, true);
      for (const int read : history.reads) meet(read, step.dest + i, false, true);
      history = {place, {}};
    }
  }
}

}  // namespace

// The order may run through other GPUs. One sweep over the part of the sequence that matters carries a bit for each
// of many earlier steps to all that wait for them.
void rule_out_races(const Schedule& schedule, const Order& order, bool aliased) {
  std::vector<int> place_of(order.sequence.size());
  std::vector<std::vector<int>> places_by_gpu(schedule.size());
  for (int place = 0; place < std::ssize(order.sequence); ++place) {
    place_of[order.sequence[place]] = place;
    places_by_gpu[schedule.gpu_of(order.sequence[place])].push_back(place);
  }
  std::vector<Conflict> conflicts;
  for (int gpu = 0; gpu < schedule.size(); ++gpu) {
    find_conflicts(schedule, order, aliased, gpu, places_by_gpu[gpu], conflicts);
  }
  std::stable_sort(conflicts.begin(), conflicts.end(), [](auto& a, auto& b) { return a.earlier < b.earlier; });

  constexpr std::size_t kBatch = 512;
  std::vector<std::bitset<kBatch>> follows;
  for (std::size_t done = 0; done < conflicts.size(); done += kBatch) {
    const auto batch = std::span(conflicts).subspan(done, std::min(kBatch, conflicts.size() - done));
    const int first = batch.front().earlier;
    int last = first;
    for (const Conflict& conflict : batch) last = std::max(last, conflict.later);

    follows.assign(last - first + 1, {});
    for (std::size_t bit = 0; bit < batch.size(); ++bit) follows[batch[bit].earlier - first].set(bit);
    for (int place = first; place <= last; ++place) {
      for (const int cause : order.causes[order.sequence[place]].all()) {
        if (cause != kNone && place_of[cause] >= first) follows[place - first] |= follows[place_of[cause] - first];
      }
    }
    for (std::size_t bit = 0; bit < batch.size(); ++bit) {
      const Conflict& conflict = batch[bit];
      if (follows[conflict.later - first].test(bit)) continue;
      schedule.fail(order.sequence[conflict.later],
                    "race: it {} {}, which another step {} ({}), and neither waits for the other",
                    conflict.later_writes ? "writes" : "reads", conflict.chunk.name(),
                    conflict.earlier_writes ? "writes" : "reads", schedule.where(order.sequence[conflict.earlier]));
    }
  }
}

}  // namespace weft::schedule
