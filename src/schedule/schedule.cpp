#include "weft/schedule/schedule.h"

namespace weft::schedule {

int Schedule::cell(int gpu, Chunk chunk, bool aliased) const {
  if (chunk.area == Area::scratch) return input_chunks + output_chunks + chunk.index;
  const bool is_input = chunk.area == Area::input;
  if (!aliased) return (is_input ? 0 : input_chunks) + chunk.index;
  const bool is_inner = collective == (is_input ? Collective::allgather : Collective::reduce_scatter);
  return (is_inner ? gpu * chunks_per_segment : 0) + chunk.index;
}

std::string Schedule::where(int step) const {
  const Block& block = blocks[steps[step].block];
  return fmt::format("line {}, GPU {}, block {}, step {}", steps[step].line, block.gpu, block.id,
                     step - block.first_step);
}

}  // namespace weft::schedule
