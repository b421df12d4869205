// For suites that every PE of a job runs, test by test. spmd_main.cpp starts Weft and puts a barrier between tests.
#pragma once

#include <cstddef>
#include <vector>

#include "shmem.h"
#include "shmemx.h"

namespace weft::test {

inline int next_pe() { return (shmem_my_pe() + 1) % shmem_n_pes(); }
inline int previous_pe() { return (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes(); }

enum class Memory { host_heap, gpu_heap };

// A zeroed symmetric array. Making and dropping one are collective.
template <class T>
class Symmetric {
 public:
  explicit Symmetric(std::size_t count = 1, Memory memory = Memory::host_heap)
      : count_(count),
        data_(static_cast<T*>((memory == Memory::gpu_heap ? shmemx_device_calloc : shmem_calloc)(count, sizeof(T)))) {}
  ~Symmetric() { shmem_free(data_); }
  Symmetric(const Symmetric&) = delete;
  Symmetric& operator=(const Symmetric&) = delete;

  T* get() const { return data_; }

  // This PE's copy, in either kind of memory.
  std::vector<T> read() const {
    std::vector<T> values(count_);
    shmem_getmem(values.data(), data_, count_ * sizeof(T), shmem_my_pe());
    return values;
  }
  void write(const std::vector<T>& values) const {
    shmem_putmem(data_, values.data(), values.size() * sizeof(T), shmem_my_pe());
    shmem_quiet();
  }

 private:
  std::size_t count_;
  T* data_;
};

// Values that differ by PE and by position, and are never zero.
template <class T>
std::vector<T> pattern(std::size_t count, int pe) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(1 + (i * 7 + i / 113 + pe * 31) % 113);
  return values;
}

}  // namespace weft::test
