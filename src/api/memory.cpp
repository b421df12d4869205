// Allocation on both heaps, with the barriers that OpenSHMEM asks for.
#include <bit>

#include "weft/api/host_calls.h"
#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/core/job.h"

namespace weft::api {
namespace {

using core::Heap;
using core::Job;

enum class Contents : bool { any, zeros };

// Every PE fails together, so one line speaks for all.
void* try_allocate(Heap& heap, size_t bytes, size_t alignment) {
  try {
    return heap.allocate(bytes, alignment);
  } catch (const core::Refusal& refusal) {
    if (my_pe() == 0) {
      const std::string amount = bytes == SIZE_MAX ? "16 EiB or more" : format_bytes(bytes);
      log_line(fmt::format("cannot allocate {} on each PE, so the result is NULL: {}", amount, refusal.what()));
    }
    return nullptr;
  }
}

void* allocate(Segment segment, size_t bytes, size_t alignment, Contents contents) {
  Job& job = Job::current();
  if (bytes == 0) return nullptr;
  if (!std::has_single_bit(alignment)) {
    if (my_pe() == 0)
      log_line(fmt::format("an alignment of {} is not a power of two, so the result is NULL", alignment));
    return nullptr;
  }
  job.announce(segment == Segment::gpu_heap ? Duty::allocate_on_gpu : Duty::allocate, bytes,
               std::countr_zero(alignment));
  Heap& heap = segment == Segment::gpu_heap ? static_cast<Heap&>(job.need_gpu().heap()) : job.host_heap();
  void* const block = try_allocate(heap, bytes, alignment);
  if (block != nullptr && contents == Contents::zeros) heap.zero(block, bytes);
  job.barrier();
  return block;
}

// Returns once no PE, and no kernel of any PE, can still be using the block.
Heap& retire(void* block) {
  Job& job = Job::current();
  Heap* const heap = job.heap_of(block);
  if (heap == nullptr) throw Error("{} is not from shmem_malloc or shmemx_device_malloc", block);
  heap->size_of(block);
  job.announce(Duty::release, heap->map().offset_of(block), heap != &job.host_heap() ? 1 : 0);
  if (heap != &job.host_heap()) job.gpu_side()->gpu().wait_until_idle();
  job.barrier();
  return *heap;
}

}  // namespace

// The hints ask for nothing that all memory does not have.
void* host_malloc(size_t bytes, long /*hints*/) { return host_align(1, bytes); }

void* host_calloc(size_t count, size_t size) {
  return allocate(Segment::host_heap, bytes_in(count, size), 1, Contents::zeros);
}

void* host_align(size_t alignment, size_t bytes) {
  return allocate(Segment::host_heap, bytes, alignment, Contents::any);
}

void* device_malloc(size_t bytes) { return device_align(1, bytes); }

void* device_calloc(size_t count, size_t size) {
  return allocate(Segment::gpu_heap, bytes_in(count, size), 1, Contents::zeros);
}

void* device_align(size_t alignment, size_t bytes) {
  return allocate(Segment::gpu_heap, bytes, alignment, Contents::any);
}

void* reallocate(void* block, size_t bytes) {
  if (block == nullptr) return host_malloc(bytes);
  if (bytes == 0) {
    release(block);
    return nullptr;
  }
  Job::current().announce(Duty::resize, bytes);
  Heap& heap = retire(block);
  void* const result = heap.resize(block, bytes) ? block : try_allocate(heap, bytes, 1);
  if (result != nullptr && result != block) {
    heap.copy(result, block, heap.size_of(block));
    heap.release(block);
  }
  Job::current().barrier();
  return result;
}

void release(void* block) {
  if (block != nullptr) retire(block).release(block);
}

}  // namespace weft::api
