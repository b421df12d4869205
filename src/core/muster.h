// How PEs that share only a number find each other, to make a team that has no parent.
//
// Each shows a notice in symmetric memory, reads the others', and keeps its own up until all of them have read it.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/core/teams.h"

namespace weft::core {

// Symmetric, and zero at first.
struct Notice {
  std::uint64_t stamp;    // the group's number plus the round; written last, by the owner
  std::uint64_t value;    // by the owner
  std::uint64_t readers;  // added to by each member that has read the value
};

class Muster {
 public:
  // Returns when all `size` PEs that know `id` have come, each with its own rank. One thread of a PE at a time.
  Muster(Notice& notice, std::uint64_t id, int size, int rank);

  // By rank.
  const std::vector<int>& pes() const { return pes_; }

  Teams::Ballot vote(Teams::Ballot mine);

 private:
  struct Reading {
    int pe;
    std::uint64_t value;
  };

  std::vector<Reading> exchange(std::vector<int> candidates, std::uint64_t value);

  Notice& notice_;
  std::uint64_t stamp_;
  std::vector<int> pes_;
};

}  // namespace weft::core
