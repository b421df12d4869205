// A kernel's slow path. It is out of line and sets the register count of every kernel that calls Weft: keep it lean.
#pragma once

#include "weft/device/unit.h"

namespace weft::device {

// Lets the first failing thread speak for the GPU.
static __device__ std::uint32_t empty_view_claimed;

// Hands the fault to the host, which ends the job. The thread waits for that: a trap would reach the program first,
// as an error with no cause.
[[noreturn]] WEFT_OUT_OF_LINE void report(const char* call, Fault::Kind kind, int value, const void* address,
                                          std::uint64_t amount) {
  using Platform = platform::Device;
  KernelTables* const tables = view.tables;
  if (tables == nullptr) {
    if (Platform::atomic<std::uint32_t>(AtomicOp::swap, &empty_view_claimed, 1, 0) == 0) {
      constexpr const char* kCause = "called before shmem_init, after shmem_finalize, or on a GPU that is not the PE's";
#if defined(SIMT_BACKEND) && !defined(WEFT_UNLISTED_UNIT)
      weft_fail_in_kernel(call, kCause);
#endif
      Platform::abort(kCause, call);
    }
  } else if (Platform::atomic<std::uint32_t>(AtomicOp::swap, &tables->fault_claimed, 1, 0) == 0) {
    FaultRecord* const record = tables->fault;
    record->fault = {kind, value, address, amount};
    WEFT_KEEP_ROLLED
    for (unsigned i = 0; i + 1 < sizeof(record->call) && call[i] != '\0'; ++i) record->call[i] = call[i];
    Platform::store_release<std::uint32_t>(&record->ready, 1);
  }
  for (;;) Platform::sleep();
}

// Where a PE outside the window has `bytes` at `address`, which is a multiple of `width`. Null if it is far.
WEFT_OUT_OF_LINE char* locate_slowly(const char* call, const void* address, std::size_t bytes, unsigned width, int pe) {
  const std::size_t offset = WEFT_WINDOW_OFFSET(view.heap, address);
  const bool in_job = static_cast<unsigned>(pe) < static_cast<unsigned>(view.n_pes);
  if (!in_job || offset >= view.heap.extent || bytes > view.heap.extent - offset) {
    report(call, Fault::Kind::access, pe, address, bytes);
  }
  if ((offset & (width - 1)) != 0) report(call, Fault::Kind::misaligned, pe, address, width);
  char* const heap = static_cast<char*>(view.tables->heaps[pe]);
  return heap != nullptr ? heap + offset : nullptr;
}

}  // namespace weft::device
