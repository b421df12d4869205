// Sorts tasks into stages, and finds who must tell whom.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "weft/schedule/compile.h"

namespace weft::schedule {
namespace {

// Tells the chunks of all GPUs apart.
std::uint64_t key_of(Spot spot, int chunk) {
  const std::uint64_t index = spot.area == Area::scratch ? spot.segment : spot.segment << 16 | chunk;
  return std::uint64_t{spot.rank} << 40 | static_cast<std::uint64_t>(spot.area) << 32 | index;
}
int rank_of(std::uint64_t key) { return static_cast<int>(key >> 40); }

// Sorts them, and says whether they are then an equal distance apart.
bool line_up(std::vector<Spot>& spots) {
  std::sort(spots.begin(), spots.end(), [](Spot a, Spot b) { return a.rank < b.rank; });
  for (std::size_t i = 1; i < spots.size() && spots.size() > 2; ++i) {
    const bool alike = spots[i].area == spots[0].area && spots[i].segment == spots[0].segment;
    if (!alike || spots[i].rank - spots[i - 1].rank != spots[1].rank - spots[0].rank) return false;
  }
  return true;
}

// A sum that is then copied is stored to all those spots at once, unless a task in between touches one of them.
void merge_copies(std::vector<Task>& tasks) {
  struct History {
    int write = kNone;
    int touch = kNone;
  };
  std::unordered_map<std::uint64_t, History> histories;
  std::map<int, std::vector<int>> copies;  // by sum
  for (int i = 0; i < std::ssize(tasks); ++i) {
    const Task& task = tasks[i];
    History& target = histories[key_of(task.to[0], task.chunk)];
    const int maker = histories[key_of(task.from[0], task.chunk)].write;
    const bool copies_sum = task.from.size() == 1 && maker != kNone && tasks[maker].from.size() > 1;
    if (copies_sum && target.touch <= maker) copies[maker].push_back(i);
    for (const Spot spot : task.from) histories[key_of(spot, task.chunk)].touch = i;
    target = {i, i};
  }
  for (const auto& [sum, its_copies] : copies) {
    std::vector<Spot> to = tasks[sum].to;
    for (const int copy : its_copies) to.push_back(tasks[copy].to[0]);
    if (!line_up(to)) continue;
    tasks[sum].to = to;
    for (const int copy : its_copies) tasks[copy].to.clear();
  }
  std::erase_if(tasks, [](const Task& task) { return task.to.empty(); });
}

Spots spots_of(const std::vector<Spot>& spots) {
  return {spots[0], spots[spots.size() > 1 ? 1 : 0], static_cast<int>(spots.size())};
}

class Stager {
 public:
  explicit Stager(int gpus) : drafts_(gpus) {}

  void add(const Task& task) {
    std::vector<Cue> causes;
    for (const Spot spot : task.from) causes.push_back(history(spot, task.chunk).write);
    for (const Spot spot : task.to) {
      const History& past = history(spot, task.chunk);
      // The readers have waited for the write.
      if (past.reads.empty()) causes.push_back(past.write);
      causes.insert(causes.end(), past.reads.begin(), past.reads.end());
      if (spot.area == Area::scratch) data_.slots = std::max(data_.slots, spot.segment + 1);
    }
    Cue done{task.gpu, 1};
    for (const Cue cause : causes) done.level = std::max(done.level, cause.level + 1);
    for (const Cue cause : causes) wait(done, cause);
    drafts_[task.gpu][done.level].moves.push_back(
        {spots_of(task.to), spots_of(task.from), static_cast<std::uint32_t>(task.chunk)});
    data_.levels = std::max(data_.levels, done.level + 1);

    for (const Spot spot : task.from) history(spot, task.chunk).reads.push_back(done);
    for (const Spot spot : task.to) history(spot, task.chunk) = {done, {}};
  }

  ProgramData finish() && {
    // A member leaves when the others have done with its memory.
    for (const auto& [key, past] : histories_) {
      const Cue leave{rank_of(key), data_.levels};
      wait(leave, past.write);
      for (const Cue read : past.reads) wait(leave, read);
    }
    for (int gpu = 0; gpu < std::ssize(drafts_); ++gpu) drop_needless_cues(gpu);
    for (const auto& drafts : drafts_) {
      data_.first_stage.push_back(data_.stages.size());
      for (const auto& [level, draft] : drafts) {
        start_stage(level);
        for (const auto& [rank, its_level] : draft.cues) data_.cues.push_back({rank, its_level});
        data_.moves.insert(data_.moves.end(), draft.moves.begin(), draft.moves.end());
        data_.signals.insert(data_.signals.end(), draft.signals.begin(), draft.signals.end());
      }
    }
    data_.first_stage.push_back(data_.stages.size());
    start_stage(0);
    return std::move(data_);
  }

 private:
  struct History {
    Cue write;
    std::vector<Cue> reads;
  };
  struct Draft {
    std::map<int, std::uint32_t> cues;  // by rank
    std::vector<Move> moves;
    std::set<int> signals;
  };

  // A member's entry is its level 0, which counts as a write to all of its chunks.
  History& history(Spot spot, int chunk) {
    return histories_.try_emplace(key_of(spot, chunk), History{{spot.rank, 0}, {}}).first->second;
  }

  void wait(Cue waiter, Cue cause) {
    if (cause.rank == waiter.rank) return;
    std::uint32_t& level = drafts_[waiter.rank][waiter.level].cues[cause.rank];
    level = std::max(level, cause.level);
  }

  // Those that an earlier stage has seen. The rest get their signals.
  void drop_needless_cues(int gpu) {
    std::map<int, std::uint32_t> unseen;  // by rank: the first such level
    for (auto& [level, draft] : drafts_[gpu]) {
      std::erase_if(draft.cues, [&](const auto& cue) { return cue.second < unseen[cue.first]; });
      for (const auto& [rank, its_level] : draft.cues) {
        unseen[rank] = its_level + 1;
        drafts_[rank][its_level].signals.insert(gpu);
      }
    }
  }

  void start_stage(std::uint32_t level) {
    const auto end = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
    data_.stages.push_back({level, end(data_.cues), end(data_.moves), end(data_.signals)});
  }

  ProgramData data_;
  std::vector<std::map<std::uint32_t, Draft>> drafts_;  // by GPU and level
  std::unordered_map<std::uint64_t, History> histories_;
};

}  // namespace

ProgramData make_stages(int gpus, std::vector<Task> tasks, bool near) {
  std::erase_if(tasks, [](const Task& task) {
    return task.from.size() == 1 && key_of(task.from[0], task.chunk) == key_of(task.to[0], task.chunk);
  });
  if (near) merge_copies(tasks);
  Stager stager(gpus);
  for (const Task& task : tasks) stager.add(task);
  return std::move(stager).finish();
}

}  // namespace weft::schedule
