// Prints results as a table, as JSON or as CSV.
#pragma once

#include <memory>

#include "measure.h"

namespace weft::perftest {

// Where the figures come from.
struct Setting {
  bool is_gpu;
  std::string why_this_backend;
  int blocks;
  int threads;
  std::vector<std::string> pes;  // each one's host, GPU, transport and cores
  int peer;
  bool host_heap_mapped;  // between PE 0 and the peer
  bool gpu_heap_mapped;
};

class Report {
 public:
  virtual ~Report() = default;
  virtual void add(const Result& result) = 0;
  virtual void add_matrix(const std::vector<Result>& pairs) {
    for (const Result& pair : pairs) add(pair);
  }
  virtual void finish() {}
};

// Prints the header.
std::unique_ptr<Report> start_report(Format format, const Setting& setting);

}  // namespace weft::perftest
