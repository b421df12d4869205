// The executable's global variables, moved onto a memory file that other PEs can map. They keep their addresses.
#pragma once

#include <cstddef>

#include "weft/base/descriptor.h"

namespace weft::core {

struct ProgramData {
  char* start = nullptr;
  std::size_t bytes = 0;
  std::size_t layout = 0;  // equal in two processes if their variables are at the same offsets, as far as we can tell
  Descriptor file;
};

// They move when the library is loaded, or at this call if other threads were running then, and stay for the life of
// the process. The child of a fork gets a private copy.
const ProgramData& share_program_data();

}  // namespace weft::core
