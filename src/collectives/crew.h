// A crew is a group of threads at work in a lane. It has what all algorithms are made of: counting steps, putting,
// signalling and waiting. Every thread of the group makes the same calls.
//
// A flag has one writer and only grows, so a member that runs ahead loses no signal. Each signal is waited for by
// its target in the same collective: when that returns, nothing is still on its way to this PE.
#pragma once

#include "weft/collectives/fold.h"
#include "weft/device/signal.h"
#include "weft/device/wait.h"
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

template <class PortType, class GroupType>
struct Crew {
  using Port = PortType;
  using Group = GroupType;
  using Platform = typename Port::Platform;

  // One thread sends data and its signal as one message. A group signals once all its threads have put.
  static constexpr bool kAlone = std::is_same_v<Group, device::Thread>;
  static constexpr bool kOnGpu = Platform::kCopiesInQuads;

  Port port;
  Lane* lane;

  WEFT_INLINE Crew in(Lane& other) const { return {port, &other}; }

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

  // Every member's copy of symmetric memory. The lane must be near.
  WEFT_INLINE Buffers copies(const void* address) const {
    char* const first = port.locate(address, 1, pe(0));
    return {first, size() > 1 ? port.locate(address, 1, pe(1)) - first : 0, size()};
  }

  // Numbers a step, and `more` after it, which all members must do alike. Synchronises the group.
  WEFT_INLINE std::uint64_t next_step(unsigned more = 0) const {
    Group().sync();
    const std::uint64_t step = lane->step + 1;
    Group().sync();
    if (Group().rank() == 0) lane->step = step_after(step, more);
    return step;
  }
  WEFT_INLINE static std::uint64_t step_after(std::uint64_t step, unsigned more) { return step + more; }

  // Calls `act(rank)` for this thread's share of the ranks.
  template <class Act>
  WEFT_INLINE void share_out(Ranks ranks, Act act) const {
    WEFT_KEEP_ROLLED
    for (unsigned i = Group().rank(); i < static_cast<unsigned>(ranks.count); i += Group().size()) act(pick(ranks, i));
  }

  WEFT_INLINE void signal(int to, std::uint64_t step) const {
    device::send_signal(port.unquieted(), lane->flags + rank(), Atomic{AtomicOp::set, sizeof(step), step, 0}, pe(to));
  }

  // The acquire pairs with the release in signal. The comparison is right even if steps wrap.
  WEFT_INLINE void await_one(int sender, std::uint64_t step) const {
    const std::uint64_t* const flag = lane->flags + sender;
    for (unsigned turns = 0; static_cast<std::int64_t>(Platform::load_acquire(flag) - step) < 0; ++turns) {
      port.pause(turns);
    }
    Platform::end_wait();
  }

  WEFT_INLINE void await(Ranks from, std::uint64_t step) const {
    share_out(from, [&](int sender) { await_one(sender, step); });
    Group().sync();
  }
};

// No thread waits for another: the caller synchronises.
template <class Platform, class Group>
WEFT_ONE_COPY void copy(char* to, const char* from, std::size_t bytes) {
  device::Copier<Platform, device::Direction::put>::contiguous(share_of(Group()), to, from, bytes);
}

template <class Crew>
WEFT_INLINE void copy(Crew /*crew*/, char* to, const char* from, std::size_t bytes) {
  if (to != from) copy<typename Crew::Platform, typename Crew::Group>(to, from, bytes);
}

// Returns when all members have called it. In each round a member signals a few that are ever further ahead, and
// waits for as many behind.
template <class Crew>
WEFT_ONE_COPY void sync(Crew crew) {
  const std::uint64_t step = crew.next_step();
  // Whoever gets through this knows that the others have finished all earlier steps.
  if (typename Crew::Group().rank() == 0) crew.lane->other_half_free = true;
  const int bits = crew.lane->near ? 3 : 2;
  WEFT_KEEP_ROLLED
  for (int shift = 0; (crew.size() - 1) >> shift != 0; shift += bits) {
    const int distance = 1 << shift;
    const int count = least((1 << bits) - 1, (crew.size() - 1) >> shift);
    crew.share_out({crew.rank() + distance, count, distance}, [&](int to) { crew.signal(to, step); });
    crew.await({crew.rank() - distance, count, -distance}, step);
  }
  if (crew.size() == 1) typename Crew::Group().sync();
}

// Starts a put to a member, which may be this one. A crew that is alone signals `step` with it.
template <class Crew>
WEFT_INLINE void start_put(Crew crew, int to, Piece piece, [[maybe_unused]] std::uint64_t step) {
  const int pe = crew.pe(to);
  const bool moves = piece.bytes != 0 && (to != crew.rank() || piece.to != piece.from);
  if (moves) {
    const device::Transfer put{device::Direction::put, false, pe, piece.to, piece.from, piece.bytes};
    if (char* const peer = crew.port.locate(piece.to, piece.bytes, pe)) {
      copy(crew, peer, piece.from, piece.bytes);
    } else if constexpr (Crew::kAlone) {
      return crew.port.unquieted().transfer_signalled(device::Thread(), put, crew.lane->flags + crew.rank(),
                                                      Atomic{AtomicOp::set, sizeof(step), step, 0});
    } else {
      crew.port.unquieted().transfer(typename Crew::Group(), put);
    }
  }
  if constexpr (Crew::kAlone) crew.signal(to, step);
}

// Returns when the local operands of this PE's transfers with those members are free, or filled.
template <class Crew>
WEFT_INLINE void settle(Crew crew, Ranks ranks) {
  if (crew.lane->near) return;
  crew.share_out(ranks, [&](int rank) {
    if (crew.port.locate(crew.lane->flags, 1, crew.pe(rank)) == nullptr) crew.port.unquieted().settle(crew.pe(rank));
  });
}

template <class Crew>
WEFT_ONE_COPY void finish_puts(Crew crew, Ranks to, [[maybe_unused]] std::uint64_t step) {
  if constexpr (!Crew::kAlone) {
    typename Crew::Group().sync();
    crew.share_out(to, [&](int rank) { crew.signal(rank, step); });
  }
  settle(crew, to);
}

// Puts `piece(rank)` to each of the ranks, and signals `step` behind it. The group must have synchronised since the
// sources were written, and they are free once it next has.
template <class Crew, class PieceFor>
WEFT_INLINE void send(Crew crew, Ranks to, std::uint64_t step, PieceFor piece) {
  WEFT_KEEP_ROLLED
  for (int i = 0; i < to.count; ++i) {
    const int rank = crew.pick(to, i);
    start_put(crew, rank, piece(rank), step);
  }
  finish_puts(crew, to, step);
}

// Copies to the same place on each member of a near lane but `spared`. A sync must follow.
template <class Crew>
WEFT_INLINE void spread(Crew crew, Piece piece, int spared = -1) {
  if (piece.bytes == 0) return;
  WEFT_KEEP_ROLLED
  for (int i = 0; i < crew.size(); ++i) {
    const int rank = crew.pick(crew.everyone(), i);
    if (rank == spared || (rank == crew.rank() && piece.to == piece.from)) continue;
    copy(crew, crew.port.locate(piece.to, piece.bytes, crew.pe(rank)), piece.from, piece.bytes);
  }
}

}  // namespace weft::collectives
