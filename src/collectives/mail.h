// Mailboxes: where members put data for a PE that may not have entered the collective yet.
//
// Each step takes the next bytes of the lane's current half, the same on all members. When that is full they turn to
// the other half, once every member is known to have finished reading it. Most steps prove that in passing, as no
// member gets through them before all have entered. A run of broadcasts does not, and pays for a sync at the turn.
//
// Flagged mail needs no signal and no fence. It travels in words that hold four bytes of data and the number of the
// lap, and the receiver copies the data to its mailbox.
#pragma once

#include "weft/collectives/crew.h"
#include "weft/collectives/plan.h"

namespace weft::collectives {

struct Mail {
  char* boxes;
  std::uint64_t* words;  // null unless it is flagged
  std::uint64_t stamp;   // the step, or the flag of a word
};

enum class Waits : bool { for_some, for_all };

// Words of a lap long past must not pass for new ones when the count starts again.
template <class Crew>
WEFT_INLINE void wipe_words(Crew crew) {
  const typename Crew::Group group;
  sync(crew);
  WEFT_KEEP_ROLLED
  for (unsigned i = group.rank(); i < 2 * crew.lane->flagged_room / 4; i += group.size()) {
    Crew::Platform::store_relaxed(crew.lane->words + i, std::uint64_t{0});
  }
  sync(crew);
}

// Starts a step with `bytes` of mailboxes. Synchronises the group.
template <class Crew>
WEFT_ONE_COPY Mail open_mail(Crew crew, unsigned bytes, bool flagged, Waits waits) {
  const typename Crew::Group group;
  Lane& lane = *crew.lane;
  group.sync();
  const bool turns = lane.used + bytes > (flagged ? lane.flagged_room : lane.room);
  if (turns && !lane.other_half_free) sync(crew);
  if (turns && lane.lap == UINT32_MAX) wipe_words(crew);

  const std::uint64_t step = lane.step + 1;
  const std::uint32_t lap = !turns ? lane.lap : lane.lap == UINT32_MAX ? 2 : lane.lap + 1;
  const std::uint32_t start = turns ? 0 : lane.used;
  group.sync();
  if (group.rank() == 0) {
    lane.step = step;
    lane.lap = lap;
    lane.used = start + pad(bytes, flagged ? kFlaggedLine : kLine);
    lane.other_half_free = waits == Waits::for_all || (lane.other_half_free && !turns);
  }
  char* const boxes = lane.mail + (lap % 2 * lane.room + start);
  if (!flagged) return {boxes, nullptr, step};
  return {boxes, lane.words + (lap % 2 * lane.flagged_room + start) / 4, std::uint64_t{lap} << 32};
}

// Calls `act(rank, word)` for this thread's share of the words that carry `bytes` for each of the ranks.
template <class Crew, class Act>
WEFT_INLINE void share_words(Crew crew, Ranks ranks, unsigned bytes, Act act) {
  const unsigned words = (bytes + 3) / 4;
  if constexpr (Crew::kAlone) {
    for (int i = 0; i < ranks.count; ++i) {
      const int rank = crew.pick(ranks, i);
      for (unsigned word = 0; word < words; ++word) act(rank, word);
    }
  } else {
    const typename Crew::Group group;
    WEFT_KEEP_ROLLED
    for (unsigned i = group.rank(); i < ranks.count * words; i += group.size()) {
      act(crew.pick(ranks, i / words), i % words);
    }
  }
}

template <class Platform>
WEFT_INLINE std::uint32_t load_up_to_four(const char* from, unsigned bytes) {
  if (bytes >= 4 && address_of(from) % 4 == 0) return Platform::template load<std::uint32_t>(from);
  std::uint32_t value = 0;
  WEFT_KEEP_ROLLED
  for (unsigned i = 0; i < least(bytes, 4); ++i) value |= std::uint32_t{static_cast<std::uint8_t>(from[i])} << 8 * i;
  return value;
}

// Sends `bytes` at `from + rank * from_step` to each of the ranks, `offset` into its mailboxes.
template <class Crew>
WEFT_INLINE void post(Crew crew, Mail mail, Ranks to, unsigned offset, const char* from, std::size_t from_step,
                      unsigned bytes) {
  using Platform = typename Crew::Platform;
  if (mail.words == nullptr) {
    return send(crew, to, mail.stamp, [&](int rank) {
      return Piece{mail.boxes + offset, from + rank * from_step, bytes};
    });
  }
  const Buffers words = crew.copies(mail.words + offset / 4);
  share_words(crew, to, bytes, [&](int rank, unsigned word) {
    const std::uint32_t data = load_up_to_four<Platform>(from + rank * from_step + 4 * word, bytes - 4 * word);
    Platform::store_relaxed(reinterpret_cast<std::uint64_t*>(words[rank]) + word, mail.stamp | data);
  });
}

// Waits for the `bytes` that each of the ranks has posted at `rank * pitch`. Synchronises the group.
template <class Crew>
WEFT_INLINE void take(Crew crew, Mail mail, Ranks from, unsigned pitch, unsigned bytes) {
  using Platform = typename Crew::Platform;
  if (mail.words == nullptr) return crew.await(from, mail.stamp);
  share_words(crew, from, bytes, [&](int rank, unsigned word) {
    const unsigned index = rank * pitch / 4 + word;
    std::uint64_t seen = 0;
    for (unsigned turns = 0; ((seen = Platform::load_relaxed(mail.words + index)) ^ mail.stamp) >> 32 != 0; ++turns) {
      crew.port.pause(turns);
    }
    Platform::store(mail.boxes + 4 * index, static_cast<std::uint32_t>(seen));
  });
  Platform::end_wait();
  typename Crew::Group().sync();
}

// In each round a member sends all that it holds, its own data and that of the members after it, to the one as far
// before it. The data lies from its own rank on, and what has wrapped moves to the front at the end.
template <class Crew>
WEFT_INLINE Buffers disseminate(Crew crew, const char* source, unsigned bytes) {
  const int size = crew.size();
  const Mail mail = open_mail(crew, 2 * size * bytes, false, Waits::for_all);
  char* const held = mail.boxes + crew.rank() * bytes;
  copy(crew, held, source, bytes);
  typename Crew::Group().sync();
  WEFT_KEEP_ROLLED
  for (int distance = 1; distance < size; distance *= 2) {
    send(crew, {crew.rank() - distance}, mail.stamp, [&](int rank) {
      return Piece{mail.boxes + (rank + distance) * bytes, held, least(distance, size - distance) * bytes};
    });
    crew.await({crew.rank() + distance}, mail.stamp);
  }
  copy(crew, mail.boxes, mail.boxes + size * bytes, crew.rank() * bytes);
  typename Crew::Group().sync();
  return {mail.boxes, bytes, size};
}

// Gives each member a mailbox from every member, with the `bytes` at `source + its rank * source_step` there.
// Dissemination needs that step to be 0. The mailboxes may be read until this PE starts its next step.
template <class Crew>
WEFT_INLINE Buffers exchange(Crew crew, Method method, const char* source, std::size_t source_step, unsigned bytes) {
  if (method == Method::dissemination) return disseminate(crew, source, bytes);
  const bool flagged = method == Method::flagged;
  const unsigned pitch = box_pitch(bytes, Crew::kOnGpu);
  const Mail mail = open_mail(crew, crew.size() * pitch, flagged, Waits::for_all);
  post(crew, mail, crew.everyone(), crew.rank() * pitch, source, source_step, bytes);
  take(crew, mail, crew.everyone(), pitch, bytes);
  return {mail.boxes, pitch, crew.size()};
}

}  // namespace weft::collectives
