#include "collectives/model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <random>
#include <sstream>

namespace weft::test {
namespace {

using Random = std::mt19937;
constexpr int kBatch = 6;
constexpr std::size_t kGuard = 64;

// Every PE draws the same numbers, so nothing that is drawn may depend on the PE or on its team.
std::size_t below(Random& random, std::size_t end) { return random() % end; }

// Each power of two is as likely as the next.
std::size_t draw_size(Random& random, std::size_t largest) {
  return below(random, std::max<std::size_t>(largest >> below(random, std::bit_width(largest)), 1) + 1);
}

// Splits of splits, with strides of either sign.
std::vector<shmem_team_t> draw_teams(Random& random) {
  std::vector<shmem_team_t> teams{SHMEM_TEAM_WORLD, SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEMX_TEAM_NODE};
  for (int i = 0; i < 12; ++i) {
    const shmem_team_t parent = teams[below(random, 2) == 0 ? 0 : below(random, teams.size())];
    const int size = std::max(shmem_team_n_pes(parent), 1);
    const int step = 1 + static_cast<int>(below(random, 3) / 2);
    const int low = static_cast<int>(below(random, 3)) % size;
    const int count = std::max((size - low + step - 1) / step - static_cast<int>(below(random, 2)), 1);
    const bool reversed = below(random, 3) == 0;
    const int status = shmem_team_split_strided(parent, reversed ? low + (count - 1) * step : low,
                                                reversed ? -step : step, count, nullptr, 0, &teams.emplace_back());
    EXPECT_EQ(status != 0, parent == SHMEM_TEAM_INVALID);
  }
  return teams;
}

// One call, with offsets into the arena for its pointers.
class Case {
 public:
  Case(Random& random, const std::vector<shmem_team_t>& teams, std::size_t largest, std::size_t& arena_end)
      : kind_(static_cast<Kind>(below(random, static_cast<int>(Kind::exscan) + 1))),
        team_(teams[below(random, teams.size())]),
        size_(shmem_team_n_pes(team_)),
        rank_(shmem_team_my_pe(team_)),
        salt_(random()),
        width_(kind_ >= Kind::sum         ? sizeof(int)
               : kind_ == Kind::alltoalls ? sizeof(short)
                                          : 1),
        root_(static_cast<int>(below(random, 1000)) % std::max(size_, 1)),
        dest_stride_(kind_ == Kind::alltoalls ? 1 + below(random, 3) : 1),
        source_stride_(kind_ == Kind::alltoalls ? 1 + below(random, 3) : 1) {
    const bool whole = kind_ == Kind::broadcast || kind_ == Kind::sum || kind_ >= Kind::inscan;
    const std::size_t pieces = (whole ? 1 : shmem_n_pes()) * std::max(dest_stride_, source_stride_);
    count_ = draw_size(random, std::max<std::size_t>(largest / pieces / width_, 1));
    if (below(random, 2) == 0) count_ = count_ / 16 * 16 + (count_ < 16 ? count_ : 0);

    const auto take = [&](std::size_t bytes, std::size_t alignment) {
      const std::size_t start =
          (arena_end + 2 * kGuard) / kGuard * kGuard + below(random, 2) * below(random, 16) * alignment;
      arena_end = start + bytes;
      return start;
    };
    source_ = take(count_ * pieces * width_, width_);
    const bool may_share = whole || kind_ == Kind::alltoall || kind_ == Kind::max_scatter;
    dest_ = may_share && below(random, 3) == 0 ? source_ : take(count_ * pieces * width_, width_);
    counts_ = take(2 * shmem_n_pes() * sizeof(std::size_t), sizeof(std::size_t));
  }

  bool is_mine() const { return team_ != SHMEM_TEAM_INVALID; }

  Call call(char* arena) const {
    auto* const counts = reinterpret_cast<std::size_t*>(arena + counts_);
    const std::size_t count = kind_ == Kind::collect     ? share(rank_, 0)
                              : kind_ == Kind::alltoallv ? count_ * size_
                                                         : count_;
    return {kind_, team_,        arena + dest_,  arena + source_, count,
            root_, dest_stride_, source_stride_, counts + size_,  counts};
  }

  void fill_source(std::vector<char>& arena) const {
    const bool for_each = (kind_ >= Kind::alltoall && kind_ <= Kind::alltoallv) || kind_ == Kind::max_scatter;
    for (std::size_t i = 0; i < count_ * (for_each ? size_ : 1); ++i) {
      set(arena, source_, i * source_stride_, value(rank_, i));
    }
    for (int to = 0; to < size_; ++to) set_count(arena, to, share(rank_, to));
  }

  void fill_dest(std::vector<char>& arena) const {
    std::size_t next = 0;
    const auto append = [&](int from, std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) set(arena, dest_, next++ * dest_stride_, value(from, first + i));
    };
    if (kind_ == Kind::broadcast) append(root_, 0, count_);
    for (int from = 0; from < size_; ++from) {
      if (kind_ == Kind::collect) append(from, 0, share(from, 0));
      if (kind_ == Kind::fcollect) append(from, 0, count_);
      if (kind_ == Kind::alltoall || kind_ == Kind::alltoalls) append(from, rank_ * count_, count_);
      if (kind_ != Kind::alltoallv) continue;
      std::size_t first = 0;
      for (int to = 0; to < rank_; ++to) first += share(from, to);
      append(from, first, share(from, rank_));
      set_count(arena, size_ + from, share(from, rank_));
    }
    for (std::size_t i = 0; kind_ >= Kind::sum && i < count_; ++i) set(arena, dest_, i, folded(i));
  }

  std::size_t start() const { return source_; }

  friend std::ostream& operator<<(std::ostream& stream, const Case& that) {
    return stream << "kind " << static_cast<int>(that.kind_) << ", count " << that.count_ << ", rank " << that.rank_
                  << " of " << that.size_ << ", root " << that.root_ << ", source at " << that.source_ << ", dest at "
                  << that.dest_;
  }

 private:
  int value(int rank, std::size_t i) const {
    return static_cast<int>((salt_ + rank * 0x9e3779b9U + static_cast<unsigned>(i)) * 0x85ebca6bU) >> 8;
  }

  // The elements that one member gives to another, where that varies. A quarter give none.
  std::size_t share(int from, int to) const {
    const auto mixed = static_cast<unsigned>(value(from, to * 77 + 5)) >> 4;
    return mixed % 4 == 0 ? 0 : mixed / 4 % (count_ + 1);
  }

  int folded(std::size_t i) const {
    int result = kind_ == Kind::max_scatter ? INT_MIN : 0;
    const int end = kind_ == Kind::inscan ? rank_ + 1 : kind_ == Kind::exscan ? rank_ : size_;
    for (int from = 0; from < end; ++from) {
      result = kind_ == Kind::max_scatter ? std::max(result, value(from, rank_ * count_ + i)) : result + value(from, i);
    }
    return result;
  }

  void set(std::vector<char>& arena, std::size_t buffer, std::size_t index, int to) const {
    std::memcpy(&arena[buffer + index * width_], &to, width_);
  }
  void set_count(std::vector<char>& arena, int index, std::size_t count) const {
    std::memcpy(&arena[counts_ + index * sizeof(count)], &count, sizeof(count));
  }

  Kind kind_;
  shmem_team_t team_;
  int size_;
  int rank_;
  unsigned salt_;
  std::size_t width_;
  int root_;
  std::ptrdiff_t dest_stride_;
  std::ptrdiff_t source_stride_;
  std::size_t count_;
  std::size_t source_;
  std::size_t dest_;
  std::size_t counts_;
};

// There is no barrier: a PE fills its arena while the others are in their collectives, which must not touch it.
void check_batch(Random& random, const Trial& trial, const std::vector<shmem_team_t>& teams, char* arena) {
  std::size_t end = 0;
  std::vector<Case> cases;
  for (int i = 0; i < kBatch; ++i) {
    if (const Case drawn(random, teams, trial.largest, end); drawn.is_mine()) cases.push_back(drawn);
  }

  std::vector<char> expected(end + kGuard, '\x5a');
  std::vector<Call> calls;
  for (const Case& one : cases) {
    one.fill_source(expected);
    calls.push_back(one.call(arena));
  }
  shmem_putmem(arena, expected.data(), expected.size(), shmem_my_pe());
  trial.make(calls, random());

  std::vector<char> found(expected.size());
  shmem_getmem(found.data(), arena, found.size(), shmem_my_pe());
  for (const Case& one : cases) one.fill_dest(expected);
  if (found == expected) return;
  const std::size_t wrong = std::ranges::mismatch(found, expected).in1 - found.begin();
  std::ostringstream story;
  for (const Case& one : cases) {
    if (one.start() <= wrong) story << one << '\n';
  }
  FAIL() << "byte " << wrong << " is wrong after\n" << story.str();
}

}  // namespace

void check_random_calls(const Trial& trial) {
  Random random(GTEST_FLAG_GET(random_seed) + shmem_n_pes());
  const std::vector<shmem_team_t> teams = trial.teams.empty() ? draw_teams(random) : trial.teams;
  const Symmetric<char> arena(kBatch * (2 * trial.largest + 4096), trial.memory);
  for (int batch = 0; batch < trial.batches; ++batch) check_batch(random, trial, teams, arena.get());
  for (const shmem_team_t team : teams) {
    if (trial.teams.empty() && team > SHMEMX_TEAM_NODE) shmem_team_destroy(team);
  }
}

}  // namespace weft::test
