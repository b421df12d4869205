// What must hold of a schedule before it runs. Each function throws an Error that names the step at fault.
#pragma once

#include "weft/schedule/schedule.h"

namespace weft::schedule {

// What each step waits for.
struct Order {
  // The step before it in its block, its dependency, and the step that sends to it. Any may be kNone.
  struct Causes {
    int previous = kNone;
    int dependency = kNone;
    int sender = kNone;

    std::array<int, 3> all() const { return {previous, dependency, sender}; }
  };
  std::vector<Causes> causes;  // by step
  std::vector<int> sequence;   // all steps, each after its causes
};

// Proves that sends match receives, and that there is no deadlock.
Order find_order(const Schedule& schedule);

// Proves that of any two steps that touch a chunk, one writing, one waits for the other.
void rule_out_races(const Schedule& schedule, const Order& order, bool aliased);

// The data of one chunk on one GPU, wherever there it is kept. It is made from earlier values.
struct Value {
  enum class Kind : std::uint8_t { input, arrival, sum };

  Kind kind;
  int gpu;
  int chunk;  // of the input that it comes from; for a sum, the first one
  int first = kNone;
  int second = kNone;
};

// What a schedule computes, and where.
struct Flow {
  std::vector<Value> values;
  std::vector<int> outputs;  // by GPU and then by chunk: its last value, or kNone if it is left alone
  int root = 0;              // of a broadcast or a reduce
};

// Proves that no step reads an empty chunk, and that each output holds exactly the inputs that it should.
Flow follow_data(const Schedule& schedule, const Order& order, bool aliased);

struct Proof {
  Order order;
  Flow flow;
};

// All of the above: in place, out of place or both, as the schedule claims.
Proof prove(const Schedule& schedule);

}  // namespace weft::schedule
