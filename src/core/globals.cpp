#include "weft/core/globals.h"

#include "weft/core/program_data.h"

namespace weft::core {

Globals::Globals(Peers& peers) {
  const ProgramData& data = share_program_data();
  if (std::ranges::count(peers.bootstrap().allgather(data.layout), data.layout) != peers.n_pes()) return;

  slots_.emplace(peers.near().size(), data.bytes, getpagesize());
  slots_->fill(peers, data.file);
  map_.place(data.start, slots_->start(), data.bytes, peers.near(), peers.my_pe());
  map_.set_extent(data.bytes);
}

}  // namespace weft::core
