// What kernels call in the library.
#include <link.h>

#include <algorithm>
#include <cstdlib>

#include "weft/simt/block.h"
#include "weft/simt/failure.h"

#undef __assert_fail
extern "C" [[noreturn]] void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;

SIMT_PER_THREAD uint3 threadIdx;
SIMT_PER_THREAD uint3 blockIdx;
SIMT_PER_THREAD dim3 blockDim;
SIMT_PER_THREAD dim3 gridDim;

namespace simt {
namespace {

// nvcc refuses such a call when it compiles; here host and device code look alike until they run.
Block& calling_block() {
  if (!in_kernel()) [[unlikely]] {
    complain("host code called a function that only kernels may call");
    std::abort();
  }
  return Block::running();
}

bool is_within(const void* address, const void* start, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start) < bytes;
}

// __shared__ variables are thread-local ones.
bool is_thread_local(const void* address) {
  const auto search = [](dl_phdr_info* module, std::size_t, void* sought) -> int {
    return module->dlpi_tls_data != nullptr &&
           std::any_of(module->dlpi_phdr, module->dlpi_phdr + module->dlpi_phnum, [&](const auto& segment) {
             return segment.p_type == PT_TLS && is_within(sought, module->dlpi_tls_data, segment.p_memsz);
           });
  };
  return dl_iterate_phdr(search, const_cast<void*>(address)) != 0;
}

}  // namespace

SIMT_PER_THREAD Pace pace;

BarrierVote sync_block(bool vote) { return calling_block().sync(vote); }
void sync_grid() { calling_block().sync_grid(); }
bool grid_is_cooperative() { return calling_block().launch().cooperative; }
void* dynamic_shared_memory() { return Block::of_this_thread().dynamic_shared(); }
LaneMask converged_lanes(const char* file, int line) { return calling_block().converge(file, line); }

uint64_t meet_warp(LaneMask mask, WarpOperation operation, uint64_t value, unsigned source) {
  return calling_block().meet(mask, operation, value, source);
}

}  // namespace simt

inline namespace simt_api {
using namespace simt;

void __nanosleep(unsigned nanoseconds) {
  constexpr unsigned shortest_timed = 10'000;  // anything less is a poll's back-off, for which one turn will do
  constexpr unsigned longest = 1'000'000;      // as in CUDA
  Block& block = calling_block();
  if (nanoseconds < shortest_timed) return block.pause(nanoseconds);
  const auto end = Clock::now() + std::chrono::nanoseconds(std::min(nanoseconds, longest));
  while (Clock::now() < end) block.pause(nanoseconds);
}

void __trap() { calling_block().fail(cudaErrorLaunchFailure, nullptr); }

long long clock64() {
  if (in_kernel()) count_poll();
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

unsigned __isLocal(const void* pointer) { return calling_block().is_on_stack(pointer); }

unsigned __isShared(const void* pointer) {
  return is_within(pointer, calling_block().dynamic_shared(), limits::shared_bytes_on_request) ||
         is_thread_local(pointer);
}

}  // namespace simt_api

void simt_assert_fail(const char* condition, const char* file, unsigned line, const char* function) noexcept {
  if (!simt::in_kernel()) __assert_fail(condition, file, line, function);
  fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line, function,
          blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z, condition);
  simt::Block::running().fail(cudaErrorAssert, nullptr);
}
