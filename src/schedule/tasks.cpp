// Decides which values are stored, by whom, and where.
#include <algorithm>
#include <climits>

#include "weft/schedule/compile.h"

namespace weft::schedule {
namespace {

using Kind = Value::Kind;

class Planner {
 public:
  Planner(const Schedule& schedule, const Flow& flow, Variant variant)
      : schedule_(schedule), flow_(flow), variant_(variant), slots_(schedule.size()) {
    for (const Value& value : flow.values) nodes_.push_back({value});
  }

  std::vector<Task> plan() && {
    count_uses();
    const auto count = static_cast<int>(nodes_.size());
    // Last first, as a sum takes in the sums and arrivals that only it uses.
    for (int id = count - 1; id >= 0; --id) {
      if (nodes_[id].uses != 0 && nodes_[id].value.kind != Kind::input) choose_operands(nodes_[id]);
    }
    for (int id = 0; id < count; ++id) {
      if (nodes_[id].operands.empty()) continue;
      if (nodes_[id].gathers) gather(id);
      sequence_.push_back(id);
    }
    claim_outputs();
    return store();
  }

 private:
  struct Node {
    Value value;
    int uses = 0;                 // by values that are needed, and as an output; 0 once a sum has taken it in
    std::vector<int> operands{};  // empty unless a task makes it
    bool gathers = false;         // whether its operands are first copied to a row of slots
    int output = kNone;           // the chunk that it ends up in
    int made = kNone;             // places in the sequence
    int last_read = kNone;
    bool has_spot = false;
    Spot spot{};
  };

  void count_uses() {
    for (const int value : flow_.outputs) {
      if (value != kNone) ++nodes_[value].uses;
    }
    for (std::size_t left = nodes_.size(); left > 0; --left) {
      const auto& node = nodes_[left - 1];
      for (const int operand : {node.value.first, node.value.second}) {
        if (node.uses != 0 && operand != kNone) ++nodes_[operand].uses;
      }
    }
  }

  bool is_private(int id, Kind kind) const { return nodes_[id].value.kind == kind && nodes_[id].uses == 1; }

  // Whether they are the same input chunk of GPUs that are evenly spaced.
  bool are_in_a_row(const std::vector<int>& operands) const {
    const Value& first = nodes_[operands[0]].value;
    const int stride = nodes_[operands[1]].value.gpu - first.gpu;
    int gpu = first.gpu - stride;
    return std::all_of(operands.begin(), operands.end(), [&](int id) {
      const Value& value = nodes_[id].value;
      return value.kind == Kind::input && value.chunk == first.chunk && value.gpu == (gpu += stride);
    });
  }

  // What a sum adds up, and the values that it then does without.
  struct Terms {
    std::vector<int> operands;
    std::vector<int> skipped;
  };

  // It looks through `sums` and `arrivals` that nothing else needs.
  Terms terms_of(const Value& sum, bool sums, bool arrivals) const {
    Terms terms;
    for (std::vector<int> left{sum.second, sum.first}; !left.empty();) {
      const int id = left.back();
      const Value& term = nodes_[id].value;
      left.pop_back();
      if (sums && is_private(id, Kind::sum)) {
        terms.skipped.push_back(id);
        left.insert(left.end(), {term.second, term.first});
      } else if (arrivals && is_private(id, Kind::arrival)) {
        terms.skipped.push_back(id);
        terms.operands.push_back(term.first);
      } else {
        terms.operands.push_back(id);
      }
    }
    // GPUs that add the same values then get the same bits.
    std::stable_sort(terms.operands.begin(), terms.operands.end(),
                     [&](int a, int b) { return nodes_[a].value.gpu < nodes_[b].value.gpu; });
    return terms;
  }

  // The loop of reductions reads buffers that are an equal distance apart. Any two are.
  void choose_operands(Node& node) {
    if (node.value.kind == Kind::arrival) return node.operands.push_back(node.value.first);
    Terms terms = terms_of(node.value, true, true);
    node.gathers = !variant_.near && terms.operands.size() > 2;
    if (variant_.near ? !are_in_a_row(terms.operands) : !node.gathers)
      terms = terms_of(node.value, false, variant_.near);
    node.operands = terms.operands;
    for (const int id : terms.skipped) nodes_[id].uses = 0;
  }

  int add_copy(int of, int gpu) {
    nodes_.push_back({.value = {Kind::arrival, gpu, nodes_[of].value.chunk, of}, .operands = {of}});
    return sequence_.emplace_back(static_cast<int>(nodes_.size()) - 1);
  }

  void take_slot(Node& node) {
    node.has_spot = true;
    node.spot = {static_cast<std::uint16_t>(node.value.gpu), Area::scratch, slots_[node.value.gpu]++};
  }

  void gather(int id) {
    for (std::size_t i = 0; i < nodes_[id].operands.size(); ++i) {
      const int copy = add_copy(nodes_[id].operands[i], nodes_[id].value.gpu);
      take_slot(nodes_[copy]);
      nodes_[id].operands[i] = copy;
    }
  }

  // Gives each output a value of its own, which a task makes.
  void claim_outputs() {
    for (std::size_t i = 0; i < flow_.outputs.size(); ++i) {
      int id = flow_.outputs[i];
      if (id != kNone && (nodes_[id].operands.empty() || nodes_[id].output != kNone)) {
        id = add_copy(id, nodes_[id].value.gpu);
      }
      if (id != kNone) nodes_[id].output = static_cast<int>(i % schedule_.output_chunks);
      owners_.push_back(id);
    }
  }

  std::size_t output_index(int gpu, int chunk) const {
    return static_cast<std::size_t>(gpu) * schedule_.output_chunks + chunk;
  }
  Spot spot_of(int gpu, Area area, int chunk) const {
    return {static_cast<std::uint16_t>(gpu), area, static_cast<std::uint32_t>(chunk / schedule_.chunks_per_segment)};
  }
  int chunk_of(const Node& node) const { return node.value.chunk % schedule_.chunks_per_segment; }

  void place_input(Node& node) {
    const Value& value = node.value;
    node.spot = spot_of(value.gpu, variant_.aliased ? Area::output : Area::input, value.chunk);
    if (variant_.aliased && value.chunk < schedule_.output_chunks) {
      busy_until_[output_index(value.gpu, value.chunk)] = node.last_read;
    }
  }

  // An output goes straight to its chunk if what was there has been read. A partial sum borrows a chunk of the
  // output, if it is done with it in time. The rest goes to scratch.
  void place(Node& node) {
    const int gpu = node.value.gpu;
    const bool borrows = node.output == kNone;
    const int chunk = borrows ? chunk_of(node) : node.output;
    const std::size_t index = output_index(gpu, chunk);
    const bool may_borrow =
        node.value.kind == Kind::sum && owners_[index] != kNone && node.last_read <= nodes_[owners_[index]].made;
    if (busy_until_[index] > node.made || (borrows && !may_borrow)) return take_slot(node);
    node.spot = spot_of(gpu, Area::output, chunk);
    busy_until_[index] = borrows ? node.last_read : INT_MAX;
  }

  std::vector<Task> store() {
    for (int time = 0; time < std::ssize(sequence_); ++time) {
      nodes_[sequence_[time]].made = time;
      for (const int operand : nodes_[sequence_[time]].operands) nodes_[operand].last_read = time;
    }
    busy_until_.assign(owners_.size(), kNone);
    for (Node& node : nodes_) {
      if (node.value.kind == Kind::input) place_input(node);
    }

    std::vector<Task> tasks;
    for (const int id : sequence_) {
      Node& node = nodes_[id];
      if (!node.has_spot) place(node);
      // A copy is put by the GPU that has the data.
      const int gpu = nodes_[node.value.kind == Kind::sum ? id : node.operands[0]].value.gpu;
      Task& task = tasks.emplace_back(Task{gpu, chunk_of(node), {node.spot}, {}});
      for (const int operand : node.operands) task.from.push_back(nodes_[operand].spot);
    }
    for (const int id : owners_) {
      if (id == kNone || nodes_[id].spot.area != Area::scratch) continue;
      const Node& node = nodes_[id];
      const int gpu = node.value.gpu;
      tasks.push_back({gpu, chunk_of(node), {spot_of(gpu, Area::output, node.output)}, {node.spot}});
    }
    return tasks;
  }

  const Schedule& schedule_;
  const Flow& flow_;
  Variant variant_;
  std::vector<Node> nodes_;           // the flow's values, and then copies of them
  std::vector<int> sequence_;         // the nodes that tasks make
  std::vector<std::uint32_t> slots_;  // by GPU: how many are taken
  std::vector<int> owners_;           // by output: the node that ends up there
  std::vector<int> busy_until_;       // by output: the last task that reads what is there now
};

}  // namespace

std::vector<Task> make_tasks(const Schedule& schedule, const Flow& flow, Variant variant) {
  return Planner(schedule, flow, variant).plan();
}

}  // namespace weft::schedule
