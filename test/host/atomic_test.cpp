#include <gtest/gtest.h>

#include "support/spmd.h"

namespace weft::test {
namespace {

// Each call leaves a value that the next one returns. The words on either side must not change.
template <class T>
void check_chain(shmem_ctx_t ctx) {
  const Symmetric<T> words(3);
  T* const word = words.get() + 1;
  const int pe = next_pe();
  std::vector<T> seen(13);
  const auto chain = [&](auto... in) {
    shmem_atomic_set(in..., word, T{5}, pe);
    shmem_ctx_fence(ctx);
    seen[0] = shmem_atomic_fetch(in..., word, pe);
    seen[1] = shmem_atomic_swap(in..., word, ~T{0}, pe);
    seen[2] = shmem_atomic_fetch_add(in..., word, T{11}, pe);
    seen[3] = shmem_atomic_fetch_inc(in..., word, pe);
    seen[4] = shmem_atomic_compare_swap(in..., word, T{99}, T{1}, pe);
    seen[5] = shmem_atomic_compare_swap(in..., word, T{11}, T{12}, pe);
    seen[6] = shmem_atomic_fetch_or(in..., word, T{5}, pe);
    seen[7] = shmem_atomic_fetch_and(in..., word, T{7}, pe);
    seen[8] = shmem_atomic_fetch_xor(in..., word, T{3}, pe);
    const auto quiet = [&] { shmem_ctx_quiet(ctx); };
    shmem_atomic_add(in..., word, T{10}, pe), quiet();
    shmem_atomic_inc(in..., word, pe), quiet();
    shmem_atomic_or(in..., word, T{3}, pe), quiet();
    shmem_atomic_and(in..., word, T{30}, pe), quiet();
    shmem_atomic_xor(in..., word, T{6}, pe), quiet();
    shmem_atomic_fetch_inc_nbi(in..., &seen[9], word, pe), quiet();
    shmem_atomic_compare_swap_nbi(in..., &seen[10], word, T{21}, T{40}, pe), quiet();
    shmem_atomic_swap_nbi(in..., &seen[11], word, T{41}, pe), quiet();
    shmem_atomic_fetch_nbi(in..., &seen[12], word, pe), quiet();
  };
  ctx == SHMEM_CTX_DEFAULT ? chain() : chain(ctx);
  shmem_barrier_all();
  EXPECT_EQ(seen, (std::vector<T>{5, 5, ~T{0}, 10, 11, 11, 12, 13, 5, 20, 21, 40, 41}));
  EXPECT_EQ(words.read(), (std::vector<T>{0, 41, 0}));
}

// The calls without a context are inline, and those with one are the library's.
TEST(Atomic, EveryOperationOnBothWidths) {
  shmem_ctx_t created = SHMEM_CTX_INVALID;
  ASSERT_EQ(shmem_ctx_create(0, &created), 0);
  for (shmem_ctx_t ctx : {SHMEM_CTX_DEFAULT, created}) {
    check_chain<int>(ctx);
    check_chain<unsigned long long>(ctx);
  }
  shmem_ctx_destroy(created);
}

TEST(Atomic, KeepsTheBitsOfReals) {
  static float narrow = 1.5F;
  static double wide = 0.1;
  EXPECT_EQ(shmem_float_atomic_swap(&narrow, -2.25F, next_pe()), 1.5F);
  EXPECT_EQ(shmem_ctx_double_atomic_swap(SHMEM_CTX_DEFAULT, &wide, 1e300, next_pe()), 0.1);
  EXPECT_EQ(shmem_float_atomic_fetch(&narrow, next_pe()), -2.25F);
  EXPECT_EQ(shmem_double_atomic_fetch(&wide, next_pe()), 1e300);
}

TEST(Atomic, DeprecatedNames) {
  static long word;
  const int pe = next_pe();
  shmem_long_set(&word, 1, pe), shmem_fence();
  shmem_long_add(&word, 2, pe), shmem_fence();
  shmem_inc(&word, pe), shmem_fence();
  EXPECT_EQ(shmem_long_fadd(&word, 3, pe), 4);
  EXPECT_EQ(shmem_long_finc(&word, pe), 7);
  EXPECT_EQ(shmem_long_cswap(&word, 8, 20, pe), 8);
  EXPECT_EQ(shmem_swap(&word, 30, pe), 20);
  EXPECT_EQ(shmem_long_fetch(&word, pe), 30);
  static unsigned other = 2;
  EXPECT_EQ(shmem_uint_finc(&other, pe), 2U);
}

TEST(Atomic, AllPesDrawEachTicketOnce) {
  constexpr int kEach = 500;
  static int counter;
  const Symmetric<int> drawn(kEach * shmem_n_pes());
  for (int i = 0; i < kEach; ++i) shmem_int_atomic_inc(drawn.get() + shmem_int_atomic_fetch_inc(&counter, 0), 0);
  shmem_barrier_all();
  EXPECT_EQ(drawn.read(), std::vector<int>(kEach * shmem_n_pes(), shmem_my_pe() == 0 ? 1 : 0));
}

TEST(Lock, ExcludesOnTheHeapAndInAGlobal) {
  constexpr int kEach = 50;
  static long global_lock;
  const Symmetric<long> heap_locks(3);
  for (long* lock : {&global_lock, heap_locks.get(), heap_locks.get() + 1}) {
    const Symmetric<int> count;
    for (int i = 0; i < kEach; ++i) {
      if (i % 2 == 0 || shmem_test_lock(lock) != 0) shmem_set_lock(lock);
      shmem_int_p(count.get(), shmem_int_g(count.get(), 0) + 1, 0);
      shmem_clear_lock(lock);
    }
    shmem_barrier_all();
    EXPECT_EQ(shmem_int_g(count.get(), 0), kEach * shmem_n_pes());
  }
}

// The PEs queue from the last to the first. Only a look at the lock's word can tell that one has joined the queue.
TEST(Lock, ServesInOrderOfArrival) {
  const Symmetric<long> lock;
  const Symmetric<int> served;
  const auto callers = [&] {
    long sum = 0;
    for (int pe = 0; pe < shmem_n_pes(); ++pe) sum += shmem_long_atomic_fetch(lock.get(), pe) & 0xffffffff;
    return sum;
  };
  const auto await_callers = [&](int count) {
    while (callers() < count) sched_yield();
  };
  const int place = shmem_n_pes() - 1 - shmem_my_pe();
  await_callers(place);
  shmem_set_lock(lock.get());
  if (place == 0) await_callers(shmem_n_pes());
  EXPECT_EQ(shmem_int_atomic_fetch_inc(served.get(), 0), place);
  shmem_clear_lock(lock.get());
}

TEST(Lock, TestFailsWhileItIsHeld) {
  static long lock;
  if (shmem_my_pe() == 0) shmem_set_lock(&lock);
  shmem_barrier_all();
  EXPECT_EQ(shmem_test_lock(&lock), 1);
  shmem_barrier_all();
  if (shmem_my_pe() == 0) shmem_clear_lock(&lock);
}

}  // namespace
}  // namespace weft::test
