// The segment of global variables.
#pragma once

#include <optional>

#include "weft/core/segment_map.h"
#include "weft/core/shared_slots.h"

namespace weft::core {

class Globals {
 public:
  // Collective. If the PEs run different executables, the segment stays empty.
  explicit Globals(Peers& peers);

  const SegmentMap& map() const { return map_; }

 private:
  std::optional<SharedSlots> slots_;
  SegmentMap map_;
};

}  // namespace weft::core
