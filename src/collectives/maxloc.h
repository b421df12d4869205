// The largest of each element's values, with the location that came with it.
#pragma once

#include "weft/collectives/calls.h"

namespace weft::collectives {

// `Pair` has a value x and a location y. Equal values give the lowest location. Such reductions are of a few elements,
// so each thread reads its own from every PE.
template <class Group, class Calls, class Pair>
WEFT_INLINE int maxloc(const Calls& calls, shmem_team_t team, Pair* dest, const Pair* source, size_t count) {
  const Group group;
  for (size_t first = 0; first < count; first += group.size()) {
    const size_t i = first + group.rank();
    calls.team_sync(team);
    Pair best{};
    for (int rank = 0; i < count && rank < calls.team_n_pes(team); ++rank) {
      const int pe = calls.team_translate_pe(team, rank, SHMEM_TEAM_WORLD);
      const Pair theirs{calls.get_value(&source[i].x, pe), calls.get_value(&source[i].y, pe)};
      if (rank == 0 || theirs.x > best.x || (theirs.x == best.x && theirs.y < best.y)) best = theirs;
    }
    calls.team_sync(team);  // dest may be source
    if (i < count) dest[i] = best;
  }
  group.sync();
  return 0;
}

}  // namespace weft::collectives
