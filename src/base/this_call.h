// The name of the call that the calling thread is in, for whatever speaks about it from a slow path.
#pragma once

namespace weft {

// Every exported function sets it on entry, with one store, and none clears it.
[[gnu::tls_model("initial-exec"), gnu::visibility("hidden")]] inline thread_local const char* this_call = "";

}  // namespace weft
