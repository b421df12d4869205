// What can be timed. This is all that the files with kernels and the rest of weft-perftest know of each other.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

struct CUstream_st;

namespace weft::perftest {

// Who makes the calls.
enum class Scope { host, stream, thread, warp, block, grid };
inline constexpr std::array<std::string_view, 6> kScopeNames{"host", "stream", "thread", "warp", "block", "grid"};

struct Plan;

// Makes one call, on the stream if one is given.
using Invoke = void (*)(const Plan& plan, CUstream_st* stream);

// One PE's part in one run of `samples` batches of calls.
struct Plan {
  int samples;
  long batch;
  bool pipelined;  // calls are completed after each batch, not one by one
  bool serves;     // in a ping-pong, waits after its call
  bool answers;    // in a ping-pong, waits before its call
  int me;
  int pes;
  int peer;
  int blocks;
  int threads;
  bool gpu_heap;
  std::size_t bytes;
  char* dest;              // symmetric
  const char* source;      // symmetric
  std::uint64_t* words;    // symmetric and zero at first, one for each calling thread
  std::uint64_t* fetched;  // one for each calling thread, which can store to it
  std::size_t* counts;     // symmetric: `bytes` for each PE, then room for as many counts again
  std::ptrdiff_t to_peer;  // from a symmetric address to the peer's mapped copy, for bare forms
  Invoke invoke;           // the operation's
};

// Returns the nanoseconds that each sample took.
using Timer = std::vector<double> (*)(const Plan& plan);

// By scope; null where the operation has no such form.
using Timers = std::array<Timer, kScopeNames.size()>;

// What a run left on this PE.
struct Outcome {
  Plan plan;
  bool sent;      // this PE made calls
  bool received;  // its peer did
  std::uint64_t calls;
  std::vector<char> dest;
  std::vector<std::uint64_t> words;
  std::vector<std::uint64_t> fetched;
};

// Bytes that differ by PE and by place, and are never zero.
std::vector<char> marked_bytes(int pe, std::size_t bytes);

enum class Kind {
  write,       // a group sends bytes
  read,        // a group fetches bytes
  notify,      // each thread changes a word, which the peer can wait for
  fetch,       // each thread gets a word back
  barrier,     // all PEs meet
  collective,  // all PEs exchange bytes
  allocation,
};

struct Operation {
  std::string_view name;
  std::string_view call;
  Kind kind;
  bool (*is_right)(const Outcome&);  // null if it moves no data
  Timers timers;
  Timers bare{};  // the same work without the library

  // For collectives. A buffer holds `bytes` for each PE if `per_pe`. The bus bandwidth is the algorithm's times
  // `bus_factor`, as NCCL's tests define both.
  bool per_pe = false;
  double (*bus_factor)(int pes) = nullptr;

  // For reductions, which are listed once for each type and operator.
  std::string_view type{};
  std::string_view op{};
  std::size_t element = 1;
  std::vector<char> (*source)(int pe, std::size_t bytes) = marked_bytes;
  Invoke invoke = nullptr;

  int stride = 1;  // in elements, on both sides
};

std::vector<Operation> point_to_point_operations();
std::vector<Operation> collective_operations();
std::vector<Operation> reduction_operations();

// The host and streams use the plan's `invoke`. Each type and operator is more machine code in a kernel, so kernels
// have only sums of floats.
enum class Fold { reduce, reducescatter, inscan, exscan };
Timers fold_timers(Fold fold, bool is_float_sum);

struct Backend {
  bool is_gpu;
  int blocks;  // the defaults for a grid
  int threads;
  int lanes;  // of a warp
  const char* name;
};
Backend backend();

}  // namespace weft::perftest
