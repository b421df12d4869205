// The collectives, over all PEs. A size is what one PE gives to one other.
#include "loop.cuh"

namespace weft::perftest {
namespace {

constexpr shmem_team_t kWorld = SHMEM_TEAM_WORLD;
constexpr int kStride = 2;

// The root moves on with each call, or it would run ahead of the others and the time would be a rate.
__host__ __device__ int root_of(std::uint64_t call, int pes) {
  return static_cast<int>(static_cast<unsigned>(call) % pes);
}

struct Sync : Call {
  ISSUE { GROUP_CALL(shmem, team_sync, kWorld); }
};
struct Barrier : Call {
  ISSUE { GROUP_CALL(shmemx, team_barrier, kWorld); }
};
struct Broadcast : Call {
  ISSUE { GROUP_CALL(shmem, broadcastmem, kWorld, plan.dest, plan.source, plan.bytes, root_of(call, plan.pes)); }
};
struct Collect : Call {
  ISSUE { GROUP_CALL(shmem, collectmem, kWorld, plan.dest, plan.source, plan.bytes); }
};
struct Fcollect : Call {
  ISSUE { GROUP_CALL(shmem, fcollectmem, kWorld, plan.dest, plan.source, plan.bytes); }
};
struct Alltoall : Call {
  ISSUE { GROUP_CALL(shmem, alltoallmem, kWorld, plan.dest, plan.source, plan.bytes); }
};
struct Alltoalls : Call {
  ISSUE {
    GROUP_CALL(shmem, int64_alltoalls, kWorld, reinterpret_cast<int64_t*>(plan.dest),
               reinterpret_cast<const int64_t*>(plan.source), kStride, kStride, plan.bytes / sizeof(int64_t));
  }
};
struct Alltoallv : Call {
  ISSUE {
    GROUP_CALL(shmemx, alltoallvmem, kWorld, plan.dest, plan.counts + plan.pes, plan.bytes * plan.pes, plan.source,
               plan.counts);
  }
};

struct Invoked : Call {
  static constexpr bool kInKernel = false;
  ISSUE { ON_HOST(plan.invoke(plan, caller.stream)); }
};

#define FLOAT_SUM(Name, prefix, fold)                                                      \
  struct Name : Call {                                                                     \
    ISSUE {                                                                                \
      GROUP_CALL(prefix, float_sum_##fold, kWorld, reinterpret_cast<float*>(plan.dest),    \
                 reinterpret_cast<const float*>(plan.source), plan.bytes / sizeof(float)); \
    }                                                                                      \
  };
FLOAT_SUM(Reduce, shmem, reduce)
FLOAT_SUM(ReduceScatter, shmemx, reducescatter)
FLOAT_SUM(Inscan, shmem, inscan)
FLOAT_SUM(Exscan, shmem, exscan)

bool was_broadcast(const Outcome& run) {
  return run.dest == marked_bytes(root_of(run.calls, run.plan.pes), run.plan.bytes);
}

// Whether block `pe` of dest is block `block` of that PE's source, in every `Stride`th word.
template <int Stride>
bool holds_blocks(const Outcome& run, int block) {
  const std::size_t span = run.plan.bytes * Stride;
  for (int pe = 0; pe < run.plan.pes; ++pe) {
    const std::vector<char> theirs = marked_bytes(pe, span * (block + 1));
    for (std::size_t i = 0; i < span; ++i) {
      if (run.dest[span * pe + i] != (i / sizeof(int64_t) % Stride == 0 ? theirs[span * block + i] : 0)) return false;
    }
  }
  return true;
}
bool was_collected(const Outcome& run) { return holds_blocks<1>(run, 0); }
template <int Stride>
bool was_exchanged(const Outcome& run) {
  return holds_blocks<Stride>(run, run.plan.me);
}

double once(int /*pes*/) { return 1; }
double all_but_own(int pes) { return (pes - 1.0) / pes; }

template <class Op>
Operation exchange(std::string_view name, std::string_view call, bool (*is_right)(const Outcome&)) {
  return {name, call, Kind::collective, is_right, timers_of<Op>(), {}, true, all_but_own};
}

Operation strided(Operation operation) {
  operation.element = sizeof(int64_t);
  operation.stride = kStride;
  return operation;
}

}  // namespace

Timers fold_timers(Fold fold, bool is_float_sum) {
  const std::array sums{timers_of<Reduce>(), timers_of<ReduceScatter>(), timers_of<Inscan>(), timers_of<Exscan>()};
  return is_float_sum ? sums[static_cast<int>(fold)] : timers_of<Invoked>();
}

std::vector<Operation> collective_operations() {
  return {
      {"sync", "shmem_team_sync", Kind::barrier, nullptr, timers_of<Sync>()},
      {"barrier", "shmemx_team_barrier", Kind::barrier, nullptr, timers_of<Barrier>()},
      {"broadcast", "shmem_broadcastmem", Kind::collective, was_broadcast, timers_of<Broadcast>(), {}, false, once},
      exchange<Collect>("collect", "shmem_collectmem", was_collected),
      exchange<Fcollect>("fcollect", "shmem_fcollectmem", was_collected),
      exchange<Alltoall>("alltoall", "shmem_alltoallmem", was_exchanged<1>),
      strided(exchange<Alltoalls>("alltoalls", "shmem_int64_alltoalls", was_exchanged<kStride>)),
      exchange<Alltoallv>("alltoallv", "shmemx_alltoallvmem", was_exchanged<1>),
  };
}

}  // namespace weft::perftest
