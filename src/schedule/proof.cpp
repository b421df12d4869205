#include "weft/schedule/proof.h"

namespace weft::schedule {

Proof prove(const Schedule& schedule) {
  Proof proof{find_order(schedule), {}};
  for (const bool aliased : {true, false}) {
    if (!(aliased ? schedule.in_place : schedule.out_of_place)) continue;
    try {
      rule_out_races(schedule, proof.order, aliased);
      proof.flow = follow_data(schedule, proof.order, aliased);
    } catch (const Error& error) {
      if (schedule.in_place != schedule.out_of_place) throw;
      throw Error("{} (when run {})", error.what(), aliased ? "in place" : "out of place");
    }
  }
  return proof;
}

}  // namespace weft::schedule
