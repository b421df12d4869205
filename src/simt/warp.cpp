// The meetings of a warp's lanes. The last lane to come works out what each takes away.
#include <bit>

#include "weft/simt/block.h"

namespace simt {
namespace {

LaneMask bit(unsigned lane) { return LaneMask{1} << lane; }

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

template <class Test>
LaneMask lanes_where(LaneMask lanes, Test test) {
  LaneMask found = 0;
  for_each_lane(lanes, [&](unsigned lane) { found |= test(lane) ? bit(lane) : 0; });
  return found;
}

}  // namespace

std::uint64_t Block::meet(LaneMask mask, WarpOperation operation, std::uint64_t value, unsigned source) {
  Thread& self = *current_;
  const LaneMask own = bit(self.rank % warpSize);
  if ((mask & own) == 0) fail(cudaErrorLaunchFailure, "the mask of a warp call leaves out the calling lane");
  self.mask = mask;
  self.operation = operation;
  self.source = source;
  self.value = value;
  warps_[self.rank / warpSize].meeting |= own;
  if (!try_to_end_meeting(self.rank / warpSize, mask)) suspend();
  return self.value;
}

bool Block::try_to_end_meeting(unsigned warp, LaneMask mask) {
  const LaneMask live = warps_[warp].live;
  const LaneMask members = mask & live;
  if ((warps_[warp].meeting & members) != members) return false;
  Thread* lanes = &threads_[warp * warpSize];
  // A member may still be at an earlier meeting, with other lanes.
  if (lanes_where(members, [&](unsigned lane) { return (lanes[lane].mask & live) != members; }) != 0) return false;
  if (device_->has_failed()) abandon();

  std::array<std::uint64_t, most_lanes> values;
  for_each_lane(members, [&](unsigned lane) { values[lane] = lanes[lane].value; });
  const LaneMask ballot = lanes_where(members, [&](unsigned lane) { return values[lane] != 0; });
  for_each_lane(members, [&](unsigned lane) {
    Thread& member = lanes[lane];
    switch (member.operation) {
      case WarpOperation::ballot: member.value = ballot; break;
      case WarpOperation::match:
        member.value = lanes_where(members, [&](unsigned other) { return values[other] == values[lane]; });
        break;
      case WarpOperation::shuffle:
        // CUDA leaves an absent lane's value undefined, so give one that will be noticed.
        member.value =
            member.source < most_lanes && (members & bit(member.source)) ? values[member.source] : 0xdeadbeefdeadbeef;
        break;
    }
    if (&member != current_) ready_.push(member);
  });
  warps_[warp].meeting &= ~members;
  return true;
}

void Block::end_complete_meetings(unsigned warp) {
  for_each_lane(warps_[warp].meeting, [&](unsigned lane) {
    if (warps_[warp].meeting & bit(lane)) try_to_end_meeting(warp, threads_[warp * warpSize + lane].mask);
  });
}

// The first lane to come lets every other thread have one turn, and takes along those that stop at the same place.
LaneMask Block::converge(const char* file, int line) {
  Thread& self = *current_;
  Warp& warp = warps_[self.rank / warpSize];
  Thread* lanes = &threads_[self.rank - self.rank % warpSize];
  const auto gathered = [&] {
    return lanes_where(warp.converging,
                       [&](unsigned lane) { return lanes[lane].line == line && lanes[lane].file == file; });
  };
  const bool first = gathered() == 0;
  self.file = file;
  self.line = line;
  warp.converging |= bit(self.rank % warpSize);
  if (first) ready_.push(self);
  suspend();
  if (first) {
    const LaneMask together = gathered();
    warp.converging &= ~together;
    for_each_lane(together, [&](unsigned lane) {
      lanes[lane].mask = together;
      if (&lanes[lane] != &self) ready_.push(lanes[lane]);
    });
  }
  return self.mask;
}

}  // namespace simt
