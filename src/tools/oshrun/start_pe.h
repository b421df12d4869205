// Starts one PE's process.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "weft/base/topology.h"

namespace weft {

struct Spawn {
  std::vector<std::string> command;
  sigset_t blocked{};  // these two as they were before oshrun changed its own
  rlimit open_files{};
  const Locality* cores = nullptr;
  bool reads_input = false;
};

struct CannotStart {
  int code;  // an errno
};

// The process inherits this one's environment and process group, and is killed when this one ends in any way.
// Throws CannotStart if the program cannot be run.
pid_t spawn(Spawn& how);

}  // namespace weft
