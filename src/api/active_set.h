// The bodies of the deprecated collectives: those of a team, on the one that stands for the active set.
#pragma once

#include "weft/api/entry.h"
#include "weft/base/error.h"

namespace weft::api {

class ActiveSet {
 public:
  ActiveSet(int start, int log_stride, int size, long* sync)
      : team_(core::Job::current().active_sets().team_for({start, log_stride, size, sync})) {}

  void sync() const { on_host().team_sync(team_); }
  void barrier() const { on_host().team_barrier(team_); }

  void broadcast(void* dest, const void* source, size_t count, unsigned width, int root) const {
    on_host().broadcast(team_, dest, source, count, width, root, /*spares_root=*/true);
  }
  void collect(void* dest, const void* source, size_t count, unsigned width) const {
    on_host().collect(team_, dest, source, count, width);
  }
  void fcollect(void* dest, const void* source, size_t count, unsigned width) const {
    on_host().fcollect(team_, dest, source, count, width);
  }
  void alltoall(void* dest, const void* source, size_t count, unsigned width) const {
    on_host().alltoall(team_, dest, source, count, width);
  }
  void alltoalls(void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst, size_t count, unsigned width) const {
    on_host().alltoalls(team_, dest, source, dst, sst, count, width);
  }

  template <class Tag, class T>
  void reduce(Tag op, T* dest, const T* source, int count, const T* /*work*/) const {
    require_count(count);
    on_host().reduce(op, team_, dest, source, count);
  }

 private:
  static void require_count(int count) {
    if (count < 0) throw Error("nreduce is {}, which is negative", count);
  }

  shmem_team_t team_;
};

}  // namespace weft::api
