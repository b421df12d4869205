#include "selection.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <shmem.h>

#include <algorithm>
#include <set>

#include "weft/base/error.h"

namespace weft::perftest {
namespace {

struct Side {
  Scope scope;
  Heap heap;
};

bool matches(const std::string& pattern, const std::string& name) {
  return pattern == "all" || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

template <class T>
bool allows(const std::vector<T>& chosen, T value) {
  return chosen.empty() || std::ranges::count(chosen, value) != 0;
}

std::vector<Side> sides_of(const Benchmark& benchmark, const Options& options) {
  std::vector<Side> sides;
  for (std::size_t index = 0; index < kScopeNames.size(); ++index) {
    const auto scope = static_cast<Scope>(index);
    if (benchmark.operation.timers[index] == nullptr || !allows(options.scopes, scope)) continue;
    if (scope == Scope::host && allows(options.heaps, Heap::host)) sides.push_back({scope, Heap::host});
    if (allows(options.heaps, Heap::gpu)) sides.push_back({scope, Heap::gpu});
  }
  return sides;
}

// Sizes are rounded up to whole elements.
std::set<std::size_t> sizes_of(const Benchmark& benchmark, const Options& options) {
  if (!benchmark.has_sizes()) return {benchmark.is_per_thread() ? sizeof(std::uint64_t) : 0};
  std::set<std::size_t> sizes;
  const std::size_t element = benchmark.operation.element;
  const auto add = [&](std::size_t bytes) { sizes.insert((bytes + element - 1) / element * element); };
  for (std::size_t bytes = options.smallest; bytes < options.largest; bytes *= options.factor) add(bytes);
  add(options.largest);
  return sizes;
}

const Benchmark& named(std::string_view name) { return *std::ranges::find(catalogue(), name, &Benchmark::name); }

void check_choice(std::string_view flag, const std::string& chosen, std::string_view Operation::*field) {
  std::set<std::string_view> choices;
  for (const Benchmark& benchmark : catalogue()) choices.insert(benchmark.operation.*field);
  choices.erase("");
  if (choices.contains(chosen)) return;
  throw Error("{} is \"{}\", but must be one of {}", flag, chosen, fmt::join(choices, ", "));
}

bool has_chosen_type(const Operation& operation, const Options& options) {
  return operation.type.empty() || (operation.type == options.type && operation.op == options.op);
}

// By default from the host and from a kernel: one thread for latency, and a grid for bandwidth.
std::vector<Case> short_table(Options options) {
  std::vector<Case> cases;
  const bool by_default = options.scopes.empty();
  for (const char* name : {"p_latency", "g_latency", "fetch_add_latency", "p_pingpong", "put_bw"}) {
    const Benchmark& benchmark = named(name);
    if (by_default) options.scopes = {Scope::host, benchmark.has_sizes() ? Scope::grid : Scope::thread};
    for (const auto [scope, heap] : sides_of(benchmark, options)) {
      if (options.heaps.empty() && scope == Scope::host && heap == Heap::gpu) continue;
      cases.push_back({&benchmark, scope, heap, *sizes_of(benchmark, options).rbegin(), 0, peer_of(options)});
    }
  }
  if (cases.empty()) throw Error("only the host can use the host heap");
  return cases;
}

}  // namespace

int peer_of(const Options& options) {
  const int peer = options.peer.value_or(shmem_n_pes() - 1);
  if (peer >= 0 && peer < shmem_n_pes()) return peer;
  throw Error("--peer is {}, but the PEs are 0 to {}", peer, shmem_n_pes() - 1);
}

bool asks_for(const Options& options, const char* name) {
  return std::ranges::any_of(options.names, [&](const std::string& pattern) { return matches(pattern, name); });
}

std::vector<Case> select_cases(const Options& options) {
  check_choice("-d", options.type, &Operation::type);
  check_choice("-o", options.op, &Operation::op);
  if (options.names.empty()) return short_table(options);

  std::vector<Case> cases;
  for (const std::string& pattern : options.names) {
    bool known = false;
    const std::size_t before = cases.size();
    for (const Benchmark& benchmark : catalogue()) {
      if (!matches(pattern, benchmark.name)) continue;
      known = true;
      if (!has_chosen_type(benchmark.operation, options)) continue;
      for (const auto [scope, heap] : sides_of(benchmark, options)) {
        for (const std::size_t bytes : sizes_of(benchmark, options)) {
          cases.push_back({&benchmark, scope, heap, bytes, 0, peer_of(options)});
        }
      }
    }
    if (cases.size() != before || matches(pattern, "init") || matches(pattern, "matrix")) continue;
    if (!known) throw Error("no benchmark is named \"{}\" (see weft-perftest list)", pattern);
    throw Error("{} has no form with that -s, --heap, -d and -o", pattern);
  }
  return cases;
}

std::vector<Case> matrix_cases(const Options& options) {
  const Benchmark& benchmark = named("p_pingpong");
  const std::vector<Side> sides = sides_of(benchmark, options);
  if (sides.empty()) throw Error("only the host can use the host heap");
  std::vector<Case> cases;
  for (int from = 0; from < shmem_n_pes(); ++from) {
    for (int to = from + 1; to < shmem_n_pes(); ++to) {
      cases.push_back({&benchmark, sides.front().scope, sides.front().heap, sizeof(std::uint64_t), from, to});
    }
  }
  return cases;
}

}  // namespace weft::perftest
