// Runs one benchmark at one size, and checks what it moved.
#pragma once

#include <optional>

#include "catalogue.h"
#include "options.h"

namespace weft::perftest {

struct Case {
  const Benchmark* benchmark;
  Scope scope;
  Heap heap;
  std::size_t bytes;
  int from;
  int to;
};

// In nanoseconds.
struct Spread {
  double least = 0;
  double median = 0;
  double p99 = 0;
};
Spread spread_of(std::vector<double> times);

struct Result {
  std::string name;
  Scope scope;
  Heap heap;
  std::size_t bytes;
  std::optional<int> from{};  // absent when all PEs take part
  std::optional<int> to{};
  bool mapped = false;  // whether they reach each other by loads and stores
  std::string_view meaning;
  int samples;
  long batch;  // calls in a sample, whose mean is the sample's value
  Spread time;
  std::optional<double> bare{};  // the median without the library
  std::optional<double> gigabytes_per_second{};
  std::optional<double> bus_gigabytes_per_second{};
  std::optional<double> millions_per_second{};
};

// Collective. All PEs get the same result, or the same Error if the data was wrong.
Result measure(const Case& subject, const Options& options);

}  // namespace weft::perftest
