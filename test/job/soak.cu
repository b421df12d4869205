// What scripts/soak runs. `soak life SEED` starts and ends with random delays. `soak traffic SEED SECONDS` makes random
// calls from the host and from kernels, checks every value, and prints how many.
#include <shmem.h>
#include <shmemx.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kMostPes = 64;
constexpr size_t kWords = 10000;  // more than one message holds

struct Random {
  uint64_t state;
  __host__ __device__ uint64_t next() { return (state = state * 6364136223846793005U + 1442695040888963407U) >> 24; }
  __host__ __device__ size_t below(size_t limit) { return next() % limit; }
};

// Symmetric. Each PE writes only its own region of the others, and so knows what is there.
struct Arena {
  uint64_t* regions;
  uint64_t* known;  // by target
  uint64_t* scratch;
  struct Counts {
    uint64_t signals[kMostPes];  // by sender
    uint64_t signalled[kMostPes];
    uint64_t counter;  // all add to it
    uint64_t added;
    uint64_t calls;
    uint64_t wrong;
  } * counts;
};

Arena make_arena(void* (*allocate)(size_t, size_t)) {
  const auto words = [&](size_t count) { return static_cast<uint64_t*>(allocate(count, sizeof(uint64_t))); };
  const size_t pes = shmem_n_pes();
  return {words(pes * kWords), words(pes * kWords), words(kWords),
          static_cast<Arena::Counts*>(allocate(1, sizeof(Arena::Counts)))};
}

__host__ __device__ void make_calls(Arena arena, Random random, int calls) {
  const int me = shmem_my_pe();
  Arena::Counts& counts = *arena.counts;
  for (int call = 0; call < calls; ++call, ++counts.calls) {
    const int pe = static_cast<int>(random.below(shmem_n_pes()));
    const size_t count = 1 + random.below(random.below(16) == 0 ? kWords : 40);
    const size_t at = random.below(kWords - count + 1);
    uint64_t* const remote = arena.regions + me * kWords + at;
    uint64_t* const known = arena.known + pe * kWords + at;
    const size_t kind = random.below(8);
    const size_t stride = kind == 0 ? 3 : 1;
    if (kind <= 4) {
      for (size_t i = 0; i < count; i += stride) known[i] = random.next();
    }
    if (kind == 0) shmem_uint64_iput(remote, known, 3, 3, (count + 2) / 3, pe);
    if (kind == 1) shmem_uint64_put(remote, known, count, pe);
    if (kind == 2) shmem_uint64_put_nbi(remote, known, count, pe);
    for (size_t i = 0; kind == 3 && i < count; ++i) shmem_uint64_p(remote + i, known[i], pe);
    if (kind == 4) {
      shmem_uint64_put_signal(remote, known, count, counts.signals + me, ++counts.signalled[pe], SHMEM_SIGNAL_SET, pe);
    }
    if (kind == 5) shmem_uint64_atomic_add(&counts.counter, count, pe);
    if (kind == 6) shmem_uint64_atomic_fetch_add(&counts.counter, count, pe);
    if (kind == 5 || kind == 6) counts.added += count;
    if (kind == 2 || kind == 7) shmem_quiet();
    if (kind == 7) {
      shmem_uint64_get(arena.scratch, remote, count, pe);
      for (size_t i = 0; i < count; ++i) counts.wrong += arena.scratch[i] != known[i] ? 1 : 0;
      counts.wrong += shmem_uint64_g(counts.signals + me, pe) == counts.signalled[pe] ? 0 : 1;
    }
    shmem_fence();
  }
}

__global__ void make_calls_in_kernel(Arena arena, Random random, int calls) { make_calls(arena, random, calls); }

// Returns the calls that the job has made, and exits if a value was wrong.
uint64_t verify(const Arena& arena) {
  static uint64_t totals[4];
  shmem_barrier_all();
  shmem_uint64_get(totals, &arena.counts->counter, 4, shmem_my_pe());
  shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, totals, totals, 4);
  if (totals[0] != totals[1] || totals[3] != 0) {
    std::printf("wrong: %lu words, and the counters hold %lu of %lu\n", totals[3], totals[0], totals[1]);
    shmem_global_exit(3);
  }
  return totals[2];
}

void traffic(Random common, Random own, double seconds) {
  const Arena on_host = make_arena(shmem_calloc);
  const Arena on_gpu = make_arena(shmemx_device_calloc);
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  static int goes_on = 1;
  uint64_t calls = 0;
  while (goes_on != 0) {
    make_calls_in_kernel<<<1, 1>>>(on_gpu, {own.next()}, 25);
    make_calls(on_host, {own.next()}, 200);
    if (cudaDeviceSynchronize() != cudaSuccess) shmem_global_exit(4);
    shmem_free(shmem_malloc(1 + common.below(64 << 20)));
    calls = verify(on_host) + verify(on_gpu);
    goes_on = std::chrono::steady_clock::now() < end ? 1 : 0;
    shmem_int_min_reduce(SHMEM_TEAM_WORLD, &goes_on, &goes_on, 1);
  }
  if (shmem_my_pe() == 0) std::printf("calls: %lu\n", calls);
}

}  // namespace

int main(int argc, char** argv) {
  const Random common{std::strtoull(argv[2], nullptr, 10)};
  Random delays{common.state + getpid()};
  const auto dawdle = [&] { usleep(delays.below(2) * delays.below(20000)); };
  dawdle();
  shmem_init();
  if (shmem_n_pes() > kMostPes) shmem_global_exit(2);
  const Random own{common.state * kMostPes + shmem_my_pe()};
  if (std::string(argv[1]) == "traffic" && argc > 3) {
    traffic(common, own, std::atof(argv[3]));
  } else {
    dawdle();
    const Arena arena = make_arena(shmem_calloc);
    dawdle();
    make_calls(arena, own, 20);
    verify(arena);
    dawdle();
  }
  shmem_finalize();
  dawdle();
}
