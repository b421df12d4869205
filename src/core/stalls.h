// What a long wait of the host or of a kernel does besides waiting.
#pragma once

#include <string_view>

#include "weft/base/waits.h"
#include "weft/wire/awaited.h"

namespace weft::core {

// Says what `waiter` is waiting for. Throws if that is a collective which another member will never enter.
void mention(LongWait& wait, std::string_view waiter, const Awaited& awaited);

// The same for the calling thread, at a turn that LongWait looks at.
void note_wait(unsigned turn, const Awaited& awaited);

}  // namespace weft::core
