// The bodies of the call table's collective rows, on top of the point-to-point ones.
#pragma once

#include "weft/collectives/sync.h"
#include "weft/device/calls.h"

namespace weft::collectives {

template <class Port, class Group>
class Calls : public device::Calls<Port, Group> {
 public:
  WEFT_INLINE explicit Calls(const Port& port) : device::Calls<Port, Group>(port) {}

  WEFT_INLINE void barrier_all() const { sync(this->port(), Group(), true); }
  WEFT_INLINE void sync_all() const { sync(this->port(), Group(), false); }
};

}  // namespace weft::collectives
