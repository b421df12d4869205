// Symmetric memory as the host code of weft-perftest uses it. Making and dropping it are collective.
#pragma once

#include <shmemx.h>

#include <vector>

#include "options.h"
#include "weft/base/error.h"

namespace weft::perftest {

template <class T>
class Symmetric {
 public:
  // On a page of its own, so that figures do not depend on what shares its cache lines.
  Symmetric(std::size_t count, Heap heap)
      : count_(count),
        data_(static_cast<T*>((heap == Heap::gpu ? shmemx_device_align : shmem_align)(4096, count * sizeof(T)))) {
    if (data_ == nullptr) throw Error("there is no memory for a buffer of {} bytes; lower -e", count * sizeof(T));
  }
  // A PE that fails by itself must not wait here for the others.
  ~Symmetric() {
    if (std::uncaught_exceptions() == 0) shmem_free(data_);
  }
  Symmetric(const Symmetric&) = delete;
  Symmetric& operator=(const Symmetric&) = delete;

  T* get() const { return data_; }

  std::vector<T> read(int pe = shmem_my_pe()) const {
    std::vector<T> values(count_);
    shmem_getmem(values.data(), data_, count_ * sizeof(T), pe);
    return values;
  }
  void write(const std::vector<T>& values) const {
    shmem_putmem(data_, values.data(), values.size() * sizeof(T), shmem_my_pe());
    shmem_quiet();
  }
  void clear() const { write(std::vector<T>(count_)); }

 private:
  std::size_t count_;
  T* data_;
};

// Every PE's value. It uses no collective but the barrier, so that a wrong one cannot pass its own check.
template <class T>
std::vector<T> gather(const T& mine) {
  const Symmetric<T> offered(1, Heap::host);
  *offered.get() = mine;
  shmem_barrier_all();
  std::vector<T> all(shmem_n_pes());
  for (int pe = 0; pe < shmem_n_pes(); ++pe) all[pe] = offered.read(pe).front();
  return all;
}

}  // namespace weft::perftest
