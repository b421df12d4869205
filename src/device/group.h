// A group is the threads that make one call together: rank(), size() and sync().
#pragma once

#include "weft/platform/annotations.h"

namespace weft::device {

// One thread, of a kernel or of the host.
struct Thread {
  WEFT_INLINE unsigned rank() const { return 0; }
  WEFT_INLINE unsigned size() const { return 1; }
  WEFT_INLINE void sync() const {}
};

// One thread's part in work that needs no synchronising: items rank, rank + size, and so on.
struct Share {
  unsigned rank;
  unsigned size;
};

// All of the work, in a type that says so at compile time.
struct Alone : Share {};

WEFT_INLINE Alone share_of(const Thread& /*thread*/) { return {{0, 1}}; }

template <class Group>
WEFT_INLINE Share share_of(const Group& group) {
  return {group.rank(), group.size()};
}

}  // namespace weft::device
