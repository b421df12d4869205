// How a ConnectX card reads a send queue. It goes by rdma-core's structs and UCX's layout of masked atomics, and shares
// nothing with the code that it checks.
#pragma once

#include <infiniband/mlx5dv.h>

#include <cstdint>
#include <vector>

namespace weft::test {

struct Work {
  std::uint16_t index = 0;
  std::uint8_t opcode = 0;
  unsigned blocks = 1;
  bool signalled = false;
  bool fenced = false;
  std::uint64_t remote = 0;
  std::uint32_t remote_key = 0;
  ibv_sge local{};  // inline data is in the queue itself
  bool is_inline = false;

  std::uint64_t swap_or_add = 0;
  std::uint64_t compare_or_borders = 0;
  std::uint64_t swap_mask = 0;
  std::uint64_t compare_mask = 0;

  bool is_masked() const { return opcode == MLX5_OPCODE_ATOMIC_MASKED_CS || opcode == MLX5_OPCODE_ATOMIC_MASKED_FA; }

  // What a masked atomic makes of a word.
  std::uint64_t applied_to(std::uint64_t word) const;
};

class Reader {
 public:
  Reader(const void* blocks, std::uint32_t depth, const std::uint32_t* record, std::uint32_t queue_number)
      : blocks_(static_cast<const char*>(blocks)), depth_(depth), record_(record), queue_number_(queue_number) {}

  // The requests up to the one that `doorbell` is the start of. All earlier ones must be complete. Throws a
  // std::runtime_error that names the rule which the queue breaks.
  std::vector<Work> take(std::uint64_t doorbell);

 private:
  template <class Segment>
  Segment segment(unsigned number) const;
  const char* segment_at(unsigned number) const;
  Work read_request() const;
  void read_operands(Work& work, unsigned modifier, unsigned segments) const;

  const char* blocks_;
  std::uint32_t depth_;
  const std::uint32_t* record_;
  std::uint32_t queue_number_;
  std::uint16_t next_ = 0;
};

}  // namespace weft::test
