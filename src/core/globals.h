// The segment of global variables.
#pragma once

#include <optional>

#include "weft/core/segment_map.h"
#include "weft/core/shared_slots.h"

namespace weft::core {

class Globals {
 public:
  // Collective. Throws if the PEs' variables are not at the same offsets.
  explicit Globals(Peers& peers);

  const SegmentMap& map() const { return map_; }

 private:
  std::optional<SharedSlots> slots_;
  SegmentMap map_;
};

}  // namespace weft::core
