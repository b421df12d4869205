#include "mlx5/reader.h"

#include <array>
#include <cstring>
#include <stdexcept>

namespace weft::test {
namespace {

constexpr unsigned kSegmentBytes = 16;

void require(bool condition, const char* broken_rule) {
  if (!condition) throw std::runtime_error(broken_rule);
}

}  // namespace

std::uint64_t Work::applied_to(std::uint64_t word) const {
  if (opcode == MLX5_OPCODE_ATOMIC_MASKED_CS) {
    return ((word ^ compare_or_borders) & compare_mask) == 0 ? (word & ~swap_mask) | (swap_or_add & swap_mask) : word;
  }
  std::uint64_t sum = 0;
  for (unsigned bit = 0, carry = 0; bit < 8 * local.length; ++bit) {
    const unsigned total = (word >> bit & 1) + (swap_or_add >> bit & 1) + carry;
    sum |= std::uint64_t{total & 1} << bit;
    carry = (compare_or_borders >> bit & 1) != 0 ? 0 : total >> 1;
  }
  return sum;
}

const char* Reader::segment_at(unsigned number) const {
  return blocks_ + (next_ * MLX5_SEND_WQE_BB + number * kSegmentBytes) % (depth_ * MLX5_SEND_WQE_BB);
}

template <class Segment>
Segment Reader::segment(unsigned number) const {
  static_assert(sizeof(Segment) == kSegmentBytes);
  Segment copy;
  std::memcpy(&copy, segment_at(number), sizeof copy);
  return copy;
}

std::vector<Work> Reader::take(std::uint64_t doorbell) {
  const std::uint32_t record = be32toh(__atomic_load_n(record_, __ATOMIC_ACQUIRE));
  require(record <= 0xffff, "the doorbell record has more than 16 bits");
  require(static_cast<std::uint16_t>(record - next_) <= depth_, "the queue has overrun");
  const std::uint16_t last = be32toh(static_cast<std::uint32_t>(doorbell)) >> 8;

  std::vector<Work> taken;
  do {
    require(next_ != record, "the doorbell came before its record");
    const Work& work = taken.emplace_back(read_request());
    require(work.blocks <= static_cast<std::uint16_t>(record - next_), "the doorbell record ends within a request");
    require(work.index != last || std::memcmp(segment_at(0), &doorbell, sizeof doorbell) == 0,
            "the doorbell is not the start of its request");
    next_ += work.blocks;
  } while (taken.back().index != last);
  return taken;
}

Work Reader::read_request() const {
  const auto control = segment<mlx5_wqe_ctrl_seg>(0);
  const std::uint32_t head = be32toh(control.opmod_idx_opcode);
  const unsigned segments = be32toh(control.qpn_ds) & 0xff;
  Work work{.index = static_cast<std::uint16_t>(head >> 8),
            .opcode = static_cast<std::uint8_t>(head),
            .blocks = (segments + 3) / 4,
            .signalled = (control.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) != 0,
            .fenced = (control.fm_ce_se & MLX5_WQE_CTRL_FENCE) != 0};
  require(work.index == next_, "a request has the wrong index: it was not written, or was overwritten");
  require(be32toh(control.qpn_ds) >> 8 == queue_number_, "a request names another queue");
  require((control.fm_ce_se & ~(MLX5_WQE_CTRL_CQ_UPDATE | MLX5_WQE_CTRL_FENCE)) == 0 && control.signature == 0 &&
              control.dci_stream_channel_id == 0 && control.imm == 0,
          "a control segment has stray bits");
  require(work.is_masked() || head >> 24 == 0, "a plain request has a modifier");
  if (work.opcode == MLX5_OPCODE_NOP) {
    require(segments == 1, "a request has the wrong number of segments");
    return work;
  }
  const auto remote = segment<mlx5_wqe_raddr_seg>(1);
  require(remote.reserved == 0, "an address segment has stray bits");
  work.remote = be64toh(remote.raddr);
  work.remote_key = be32toh(remote.rkey);
  read_operands(work, head >> 24, segments);
  return work;
}

void Reader::read_operands(Work& work, unsigned modifier, unsigned segments) const {
  require(segments >= 3, "a request has the wrong number of segments");
  const auto data = segment<mlx5_wqe_data_seg>(segments - 1);
  work.local = {be64toh(data.addr), be32toh(data.byte_count), be32toh(data.lkey)};
  if (work.opcode == MLX5_OPCODE_RDMA_WRITE || work.opcode == MLX5_OPCODE_RDMA_READ) {
    require(segments == 3, "a request has the wrong number of segments");
    work.is_inline = (work.local.length & MLX5_INLINE_SEG) != 0;
    if (work.is_inline) {
      work.local = {reinterpret_cast<std::uintptr_t>(segment_at(2)) + sizeof(mlx5_wqe_inl_data_seg),
                    work.local.length & ~MLX5_INLINE_SEG, 0};
      require(work.opcode == MLX5_OPCODE_RDMA_WRITE && work.local.length <= 12, "inline data does not fit its request");
    }
    require(work.local.length != 0, "a length of 0 stands for 2 GiB");
    return;
  }

  require(work.is_masked() || work.opcode == MLX5_OPCODE_ATOMIC_CS || work.opcode == MLX5_OPCODE_ATOMIC_FA,
          "there is no such opcode");
  require(!work.is_masked() || modifier == 8 || modifier == 9, "a masked atomic has neither 4 nor 8 bytes");
  const unsigned width = modifier == 8 ? 4 : 8;
  const bool two_operand_segments = width == 8 && work.opcode == MLX5_OPCODE_ATOMIC_MASKED_CS;
  require(segments == (two_operand_segments ? 5 : 4), "a request has the wrong number of segments");
  require(work.local.length == width && work.remote % width == 0, "an atomic is not on one aligned word");
  if (width == 4) {
    const auto words = segment<std::array<std::uint32_t, 4>>(2);
    work.swap_or_add = be32toh(words[0]);
    work.compare_or_borders = be32toh(words[1]);
    work.swap_mask = be32toh(words[2]);
    work.compare_mask = be32toh(words[3]);
    return;
  }
  const auto operands = segment<mlx5_wqe_atomic_seg>(2);
  work.swap_or_add = be64toh(operands.swap_add);
  work.compare_or_borders = be64toh(operands.compare);
  if (!two_operand_segments) return;
  const auto masks = segment<mlx5_wqe_atomic_seg>(3);
  work.swap_mask = be64toh(masks.swap_add);
  work.compare_mask = be64toh(masks.compare);
}

}  // namespace weft::test
