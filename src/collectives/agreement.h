// Makes sure that the members of a team enter the same collectives, with no message of its own.
//
// Each member hashes all that it has entered into a signature, which is the low bits of its steps. A flag that brings
// the awaited step with another signature is a mistake. Members that disagree may also never see each other's flags, so
// the host compares their histories when a wait is long.
#pragma once

#include "weft/collectives/request.h"
#include "weft/platform/words.h"
#include "weft/wire/team_view.h"

namespace weft::collectives {

WEFT_INLINE std::uint64_t hash_to_16_bits(std::uint64_t value) { return value * 0x9e3779b97f4a7c15 >> 48; }

// One thread calls it, before its group next synchronises.
WEFT_INLINE void enter(TeamView& team, Entry entry) {
  const Quad words = bit_cast<Quad>(entry);
  const std::uint64_t signature =
      (team.all.step * 3 + hash_to_16_bits(words.low * 0xd6e8feb86659fd93 + words.high)) % kStep;
  const auto sign = [=](Lane& lane) { lane.step = lane.step / kStep * kStep + signature; };
  sign(team.all);
  if (team.rails != 0) {
    sign(team.local);
    sign(team.across);
  }
  const std::uint64_t number = ++team.history.count;
  entry.turn = number;
  team.history.entries[number % History::kKept] = entry;
}

// Where the buffers are that must be the same on all members. A source that only its owner reads may differ.
template <class Port>
WEFT_INLINE std::uint64_t hash_buffers(const Port& port, const Request& request) {
  const Pattern pattern = request.pattern;
  if (pattern <= Pattern::barrier || request.bytes == 0 || pattern == Pattern::collect || pattern == Pattern::alltoallv)
    return 0;
  const std::uint64_t source = pattern >= Pattern::alltoall ? port.symmetric_offset(request.source) : 0;
  const std::uint64_t strides = request.dest_stride * 0x10001 + request.source_stride;
  return hash_to_16_bits((port.symmetric_offset(request.dest) * 0xd6e8feb86659fd93 + source) * 0xd6e8feb86659fd93 +
                         strides);
}

template <class Port>
WEFT_INLINE Entry entry_for(const Port& port, const Request& request) {
  const bool sizes_differ = request.pattern == Pattern::collect || request.pattern == Pattern::alltoallv;
  Entry entry{};
  entry.amount = sizes_differ ? 0 : request.bytes;
  entry.act = static_cast<unsigned>(request.pattern);
  entry.op = static_cast<unsigned>(request.op);
  entry.number = static_cast<unsigned>(request.number);
  entry.detail = request.root;
  if (port.is_checked()) entry.buffers = hash_buffers(port, request);
  return entry;
}

}  // namespace weft::collectives
