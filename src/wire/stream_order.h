// A point-to-point call on a stream, as the host hands it to the kernel that makes it.
#pragma once

#include "weft/wire/operation.h"

namespace weft {

struct StreamTransfer {
  bool put;
  bool blocking;
  int pe;
  void* to;
  const void* from;
  Strides strides;          // of one block, unless it is strided
  std::uint64_t* sig_addr;  // null unless it is signalled
  Atomic signal;
};

struct StreamValue {
  void* dest;
  std::uint64_t bits;
  unsigned width;
  int pe;
};

struct StreamWait {
  const void* ivars;
  std::size_t count;
  const int* status;
  const void* values;  // one for each variable; or null, and `bits` is the one for all
  std::uint64_t bits;
  int cmp;
  unsigned width;
  bool is_signed;
};

}  // namespace weft
