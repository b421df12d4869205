// The collectives that combine numbers, for each type and operator.
#include <shmemx.h>

#include <algorithm>
#include <cstring>

#include "operation.h"

namespace weft::perftest {
namespace {

// Small whole numbers, of which few are not 1, so that every type holds every result exactly.
int term(int pe, std::size_t index) { return pe < 8 ? 1 + static_cast<int>((index + index / 7 + pe) % 3) : 1; }

template <class T>
std::vector<char> terms(int pe, std::size_t bytes) {
  std::vector<T> values(bytes / sizeof(T));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(term(pe, i));
  const auto* const first = reinterpret_cast<const char*>(values.data());
  return {first, first + bytes};
}

int sum(int left, int right) { return left + right; }
int prod(int left, int right) { return left * right; }
int min(int left, int right) { return std::min(left, right); }
int max(int left, int right) { return std::max(left, right); }

template <class T>
bool holds_fold(const Outcome& run, Fold fold, int (*combine)(int, int)) {
  const std::size_t count = run.plan.bytes / sizeof(T);
  const std::size_t first = fold == Fold::reducescatter ? count * run.plan.me : 0;
  const int pes = fold == Fold::inscan ? run.plan.me + 1 : fold == Fold::exscan ? run.plan.me : run.plan.pes;
  std::vector<T> expected(count);
  for (std::size_t i = 0; i < count && pes > 0; ++i) {
    int value = term(0, first + i);
    for (int pe = 1; pe < pes; ++pe) value = combine(value, term(pe, first + i));
    expected[i] = static_cast<T>(value);
  }
  return std::memcmp(run.dest.data(), expected.data(), run.plan.bytes) == 0;
}

double bus_factor(Fold fold, int pes) {
  if (fold == Fold::inscan || fold == Fold::exscan) return 1;
  return (fold == Fold::reduce ? 2 : 1) * (pes - 1.0) / pes;
}

template <class T, auto OnHost, auto OnStream>
void call_fold(const Plan& plan, CUstream_st* stream) {
  auto* const dest = reinterpret_cast<T*>(plan.dest);
  const auto* const source = reinterpret_cast<const T*>(plan.source);
  if (stream == nullptr) {
    OnHost(SHMEM_TEAM_WORLD, dest, source, plan.bytes / sizeof(T));
  } else {
    OnStream(SHMEM_TEAM_WORLD, dest, source, plan.bytes / sizeof(T), stream);
  }
}

template <Fold F, class T, int (*Combine)(int, int)>
Operation make_fold(std::string_view name, std::string_view call, std::string_view type, std::string_view op,
                    Invoke invoke) {
  return {.name = name,
          .call = call,
          .kind = Kind::collective,
          .is_right = [](const Outcome& run) { return holds_fold<T>(run, F, Combine); },
          .timers = fold_timers(F, type == "float" && op == "sum"),
          .per_pe = F == Fold::reducescatter,
          .bus_factor = [](int pes) { return bus_factor(F, pes); },
          .type = type,
          .op = op,
          .element = sizeof(T),
          .source = terms<T>,
          .invoke = invoke};
}

}  // namespace

#define FOLD(prefix, fold, T, op)                                         \
  make_fold<Fold::fold, T, op>(#fold, #prefix "_TYPE_OP_" #fold, #T, #op, \
                               call_fold<T, prefix##_##T##_##op##_##fold, shmemx_##T##_##op##_##fold##_on_stream>)
#define WITH_EACH_OPERATOR(...) \
  FOLD(__VA_ARGS__, sum), FOLD(__VA_ARGS__, prod), FOLD(__VA_ARGS__, min), FOLD(__VA_ARGS__, max)
#define OF_EACH_TYPE(ROW, prefix, fold) \
  ROW(prefix, fold, int), ROW(prefix, fold, long), ROW(prefix, fold, float), ROW(prefix, fold, double)
#define WITH_SUM(...) FOLD(__VA_ARGS__, sum)

std::vector<Operation> reduction_operations() {
  return {OF_EACH_TYPE(WITH_EACH_OPERATOR, shmem, reduce), OF_EACH_TYPE(WITH_EACH_OPERATOR, shmemx, reducescatter),
          OF_EACH_TYPE(WITH_SUM, shmem, inscan), OF_EACH_TYPE(WITH_SUM, shmem, exscan)};
}

}  // namespace weft::perftest
