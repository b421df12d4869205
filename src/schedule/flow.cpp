// Runs a schedule on names in place of data, and compares what comes out with the collective's definition.
#include <algorithm>
#include <optional>

#include "weft/schedule/proof.h"

namespace weft::schedule {
namespace {

// An output is the sum of one input chunk over a range of GPUs.
struct Wanted {
  int chunk = kNone;
  int first_gpu = 0;
  int gpus = 1;

  bool operator==(const Wanted&) const = default;
};

class Follower {
 public:
  Follower(const Schedule& schedule, bool aliased) : schedule_(schedule), aliased_(aliased) {
    for (int gpu = 0; gpu < schedule.size(); ++gpu) {
      cells_.emplace_back(schedule.cells(gpu));
      for (int chunk = 0; chunk < schedule.input_chunks; ++chunk) {
        cell(gpu, {Area::input, chunk}).value = add({Value::Kind::input, gpu, chunk});
      }
    }
  }

  Flow follow(const Order& order) && {
    std::vector<std::vector<int>> messages(schedule_.steps.size());  // by sender
    for (const int step : order.sequence) {
      const int sender = order.causes[step].sender;
      messages[step] = run(step, sender == kNone ? std::vector<int>() : std::move(messages[sender]));
    }
    flow_.root = find_root();
    proved_.resize(flow_.values.size());
    for (int gpu = 0; gpu < schedule_.size(); ++gpu) {
      for (int chunk = 0; chunk < schedule_.output_chunks; ++chunk) flow_.outputs.push_back(check_output(gpu, chunk));
    }
    return std::move(flow_);
  }

 private:
  struct Cell {
    int value = kNone;
    int writer = kNone;
  };

  // Of a value: the input or sum that it is a copy of, and how many inputs that has, up to one too many.
  struct Origin {
    int value;
    int terms;
  };

  Cell& cell(int gpu, Chunk chunk) { return cells_[gpu][schedule_.cell(gpu, chunk, aliased_)]; }

  int add(const Value& value) {
    const auto id = static_cast<int>(flow_.values.size());
    Origin origin = value.kind == Value::Kind::arrival ? origins_[value.first] : Origin{id, 1};
    if (value.kind == Value::Kind::sum) {
      origin.terms = std::min(origins_[value.first].terms + origins_[value.second].terms, schedule_.size() + 1);
    }
    origins_.push_back(origin);
    flow_.values.push_back(value);
    return id;
  }

  // Returns what the step sends.
  std::vector<int> run(int index, const std::vector<int>& message) {
    const Step& step = schedule_.steps[index];
    const int gpu = schedule_.gpu_of(index);
    std::vector<int> sent;
    for (int i = 0; i < step.count; ++i) {
      int value = kNone;
      const auto take = [&](Chunk chunk) {
        const int held = cell(gpu, chunk).value;
        if (held == kNone) schedule_.fail(index, "it reads {}, which no step has written", chunk.name());
        value = value == kNone ? held : add({Value::Kind::sum, gpu, flow_.values[value].chunk, value, held});
      };
      if (step.type->receives) value = add({Value::Kind::arrival, gpu, flow_.values[message[i]].chunk, message[i]});
      if (step.type->reads_dest) take(step.dest + i);
      if (step.type->reads_source) take(step.source + i);
      if (step.type->writes) cell(gpu, step.dest + i) = {value, index};
      if (step.type->sends) sent.push_back(value);
    }
    return sent;
  }

  // The format names no root. A broadcast's is where the data comes from, and a reduce's where most of it goes.
  int find_root() {
    int root = 0;
    int most = 0;
    for (int gpu = 0; gpu < schedule_.size() && schedule_.output_chunks != 0; ++gpu) {
      const int value = cell(gpu, {Area::output, 0}).value;
      if (value == kNone) continue;
      const Origin origin = origins_[value];
      const int source = flow_.values[origin.value].gpu;
      if (schedule_.collective == Collective::broadcast && source != gpu) return source;
      if (schedule_.collective == Collective::reduce && origin.terms > most) {
        root = gpu;
        most = origin.terms;
      }
    }
    return root;
  }

  std::optional<Wanted> wanted(int gpu, int chunk) const {
    const int each = schedule_.chunks_per_segment;
    const Wanted total{chunk, 0, schedule_.size()};
    switch (schedule_.collective) {
      case Collective::allreduce: return total;
      case Collective::allgather: return Wanted{chunk % each, chunk / each};
      case Collective::reduce_scatter: return Wanted{gpu * each + chunk, 0, schedule_.size()};
      case Collective::alltoall: return Wanted{gpu * each + chunk % each, chunk / each};
      case Collective::broadcast: return Wanted{chunk, flow_.root};
      case Collective::reduce: return gpu == flow_.root ? std::optional(total) : std::nullopt;
      case Collective::custom: break;
    }
    return std::nullopt;
  }

  // Empty if there is none. It ends within one term too many, however often sums were added to themselves.
  std::string difference(int value, const Wanted& wanted) const {
    if (value == kNone) return "no step writes it";
    std::vector<bool> seen(wanted.gpus);
    for (std::vector<int> left{value}; !left.empty();) {
      const Value& term = flow_.values[origins_[left.back()].value];
      left.pop_back();
      if (term.kind == Value::Kind::sum) {
        left.insert(left.end(), {term.first, term.second});
        continue;
      }
      const int index = term.gpu - wanted.first_gpu;
      const bool belongs = term.chunk == wanted.chunk && index >= 0 && index < wanted.gpus;
      if (!belongs || seen[index]) {
        return fmt::format("it has input chunk {} of GPU {}{}", term.chunk, term.gpu, belongs ? " twice" : "");
      }
      seen[index] = true;
    }
    const auto missing = std::find(seen.begin(), seen.end(), false);
    return missing == seen.end() ? "" : fmt::format("it lacks that of GPU {}", missing - seen.begin());
  }

  int check_output(int gpu, int chunk) {
    const auto [value, writer] = cell(gpu, {Area::output, chunk});
    const std::optional<Wanted> want = wanted(gpu, chunk);
    if (!want) return schedule_.collective == Collective::custom ? value : kNone;
    if (value != kNone && proved_[origins_[value].value] == *want) return value;

    if (const std::string wrong = difference(value, *want); !wrong.empty()) {
      const std::string text =
          fmt::format("output chunk {} must hold input chunk {} of {}, but {}", chunk, want->chunk,
                      want->gpus == 1 ? fmt::format("GPU {}", want->first_gpu) : "every GPU", wrong);
      if (writer != kNone) schedule_.fail(writer, "{}", text);
      throw Error("{}: line {}, GPU {}: {}", schedule_.file, schedule_.gpus[gpu].line, gpu, text);
    }
    proved_[origins_[value].value] = *want;
    return value;
  }

  const Schedule& schedule_;
  bool aliased_;
  Flow flow_;
  std::vector<std::vector<Cell>> cells_;  // by GPU
  std::vector<Origin> origins_;           // by value
  std::vector<Wanted> proved_;            // by value
};

}  // namespace

Flow follow_data(const Schedule& schedule, const Order& order, bool aliased) {
  return Follower(schedule, aliased).follow(order);
}

}  // namespace weft::schedule
