// A crew is a group of threads at work in a lane. It has what all algorithms are made of: counting steps, putting,
// signalling and waiting. Every thread of the group makes the same calls.
//
// A flag has one writer and only grows, so a member that runs ahead loses no signal. Each signal is waited for by
// its target in the same collective: when that returns, nothing is still on its way to this PE.
#pragma once

#include "weft/collectives/fold.h"
#include "weft/device/port.h"
#include "weft/wire/team_view.h"

namespace weft::collectives {

// `count` ranks, which wrap around the lane at most once.
struct Ranks {
  int first;
  int count = 1;
  int stride = 1;
};

// A put: `to` is symmetric.
struct Piece {
  char* to;
  const char* from;
  std::size_t bytes;
};

template <class T>
WEFT_INLINE T least(T one, device::Same<T> other) {
  return other < one ? other : one;
}

// A lean crew copies in fewer registers, and more slowly. Folds in kernels do, as they copy little and hold much.
template <class PortType, class GroupType, bool Lean = false>
struct Crew {
  using Port = PortType;
  using Group = GroupType;
  using Platform = typename Port::Platform;

  // One thread sends data and its signal as one message. A group signals once all its threads have put.
  static constexpr bool kAlone = std::is_same_v<Group, device::Thread>;
  static constexpr bool kLean = Lean;
  static constexpr bool kOnGpu = Platform::kCopiesInQuads;

  Lane* lane;

  WEFT_INLINE static Port port() { return Port::inner(); }

  WEFT_INLINE Crew in(Lane& other) const { return {&other}; }

  WEFT_INLINE int size() const { return lane->members.size; }
  WEFT_INLINE int rank() const { return lane->members.rank; }
  WEFT_INLINE int pe(int of_rank) const { return lane->members.pe(of_rank); }

  // These start at the next member, so that not all turn to the same one at once.
  WEFT_INLINE Ranks everyone() const { return {rank() + 1, size()}; }
  WEFT_INLINE Ranks others() const { return {rank() + 1, size() - 1}; }

  WEFT_INLINE int pick(Ranks ranks, int i) const {
    const int unwrapped = ranks.first + i * ranks.stride;
    return unwrapped < 0 ? unwrapped + size() : unwrapped >= size() ? unwrapped - size() : unwrapped;
  }

  // Where a member's copy of symmetric memory is, or null if it is far. The address has been checked.
  WEFT_INLINE char* find(const void* address, int of_rank) const { return port().find(address, pe(of_rank)); }

  // The same for all members of a near lane.
  WEFT_INLINE Buffers copies(const void* address) const {
    char* const first = find(address, 0);
    return {first, size() > 1 ? find(address, 1) - first : 0, size()};
  }

  // Takes `count` steps, which all members must do alike, and is then at the last. Synchronises the group.
  WEFT_INLINE void next_step(unsigned count = 1) const {
    Group().sync();
    if (Group().rank() == 0) lane->step = step_after(lane->step, count);
    Group().sync();
  }
  WEFT_INLINE static std::uint64_t step_after(std::uint64_t step, std::int64_t more) { return step + more * kStep; }

  // Calls `act(rank)` for this thread's share of the ranks.
  template <class Act>
  WEFT_INLINE void share_out(Ranks ranks, Act act) const {
    WEFT_KEEP_ROLLED
    for (unsigned i = Group().rank(); i < static_cast<unsigned>(ranks.count); i += Group().size()) act(pick(ranks, i));
  }

  // The release covers what this thread, and those it has synchronised with, stored before.
  WEFT_INLINE void signal(int to) const { signal(to, lane->step); }
  WEFT_INLINE void signal(int to, std::uint64_t step) const {
    std::uint64_t* const flag = lane->flags + rank();
    if (char* const peer = find(flag, to)) {
      Platform::store_release(reinterpret_cast<std::uint64_t*>(peer), step);
    } else {
      port().set_flag(flag, step, pe(to));
    }
  }

  WEFT_INLINE void pause(unsigned turns) const { port().pause(turns, {{Awaited::Kind::collective}, lane}); }

  // The acquire pairs with the release in signal. The comparison is right even if steps wrap.
  WEFT_INLINE void await_one(int sender, std::uint64_t step) const {
    const std::uint64_t* const flag = lane->flags + sender;
    std::uint64_t seen = Platform::load_acquire(flag);
    for (unsigned turns = 0; static_cast<std::int64_t>((seen | (kStep - 1)) - step) < 0; ++turns) {
      pause(turns);
      seen = Platform::load_acquire(flag);
    }
    // The same step, with another signature.
    if ((seen ^ step) - 1 < kStep - 1) port().fail({Fault::Kind::mismatch, pe(sender), lane, 0});
    Platform::end_wait();
  }

  WEFT_INLINE void await(Ranks from) const {
    const std::uint64_t step = lane->step;
    share_out(from, [&](int sender) { await_one(sender, step); });
    Group().sync();
  }
};

// No thread waits for another: the caller synchronises.
template <class Platform, class Group, bool Lean>
WEFT_ONE_COPY void copy(char* to, const char* from, std::size_t bytes) {
  if constexpr (Lean) {
    const Buffers source = Buffers::only(const_cast<char*>(from));
    Folder<Platform, Number::u8, Operator::bit_or>::fold(share_of(Group()), Buffers::only(to), source, bytes,
                                                         Scan::none);
  } else {
    device::Copier<Platform, device::Direction::put>::contiguous(share_of(Group()), to, from, bytes);
  }
}

template <class Crew>
WEFT_INLINE void copy(Crew /*crew*/, char* to, const char* from, std::size_t bytes) {
  if (to != from) copy<typename Crew::Platform, typename Crew::Group, Crew::kLean>(to, from, bytes);
}

// Returns when all members have called it. In each round a member signals a few that are ever further ahead, and
// waits for as many behind.
template <class Crew>
WEFT_INLINE void sync(Crew crew) {
  crew.next_step();
  const int bits = crew.lane->near ? 3 : 2;
  WEFT_KEEP_ROLLED
  for (int shift = 0; (crew.size() - 1) >> shift != 0; shift += bits) {
    const int distance = 1 << shift;
    const int count = least((1 << bits) - 1, (crew.size() - 1) >> shift);
    crew.share_out({crew.rank() + distance, count, distance}, [&](int to) { crew.signal(to); });
    crew.await({crew.rank() - distance, count, -distance});
  }
}

// Starts a put to a far member. A crew that is alone sends its signal with it.
template <class Crew>
WEFT_ONE_COPY void put_far(Crew crew, int to, Piece piece) {
  const device::Transfer put{device::Direction::put, false, crew.pe(to), piece.to, piece.from, piece.bytes};
  if constexpr (Crew::kAlone) {
    const Atomic signal{AtomicOp::set, sizeof(std::uint64_t), crew.lane->step, 0};
    crew.port().transfer_signalled(device::Thread(), put, crew.lane->flags + crew.rank(), signal);
  } else {
    crew.port().transfer(typename Crew::Group(), put);
  }
}

// The same for any member, this one too.
template <class Crew>
WEFT_INLINE void start_put(Crew crew, int to, Piece piece) {
  if (piece.bytes != 0 && (to != crew.rank() || piece.to != piece.from)) {
    char* const peer = crew.find(piece.to, to);
    if (peer == nullptr) return put_far(crew, to, piece);
    copy(crew, peer, piece.from, piece.bytes);
  }
  if constexpr (Crew::kAlone) crew.signal(to);
}

// Returns when the local operands of this PE's transfers with those members are free, or filled.
template <class Crew>
WEFT_ONE_COPY void settle(Crew crew, Ranks ranks) {
  crew.share_out(ranks, [&](int rank) {
    if (crew.find(crew.lane->flags, rank) == nullptr) crew.port().settle(crew.pe(rank));
  });
}

template <class Crew>
WEFT_ONE_COPY void signal_after_puts(Crew crew, Ranks to) {
  typename Crew::Group().sync();
  crew.share_out(to, [&](int rank) { crew.signal(rank); });
}

// Puts `piece(rank)` to each of the ranks, and signals behind it. The group must have synchronised since the
// sources were written, and they are free once it next has.
template <class Crew, class PieceFor>
WEFT_INLINE void send(Crew crew, Ranks to, PieceFor piece) {
  WEFT_KEEP_ROLLED
  for (int i = 0; i < to.count; ++i) {
    const int rank = crew.pick(to, i);
    start_put(crew, rank, piece(rank));
  }
  if constexpr (!Crew::kAlone) signal_after_puts(crew, to);
  if (!crew.lane->near) settle(crew, to);
}

// Copies to the same place on each member of a near lane but `spared`. A sync must follow.
template <class Crew>
WEFT_INLINE void spread(Crew crew, Piece piece, int spared = -1) {
  if (piece.bytes == 0) return;
  WEFT_KEEP_ROLLED
  for (int i = 0; i < crew.size(); ++i) {
    const int rank = crew.pick(crew.everyone(), i);
    if (rank == spared || (rank == crew.rank() && piece.to == piece.from)) continue;
    copy(crew, crew.find(piece.to, rank), piece.from, piece.bytes);
  }
}

}  // namespace weft::collectives
