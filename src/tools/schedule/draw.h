#pragma once

#include <iosfwd>
#include <optional>

#include "weft/schedule/proof.h"

namespace weft::schedule {

// Writes an SVG with a row for each block, or for those of one channel, and time from left to right.
void draw(const Schedule& schedule, const Order& order, std::optional<int> channel, std::ostream& out);

}  // namespace weft::schedule
