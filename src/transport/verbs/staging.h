// Registered memory through which messages and unregistered operands pass. It is handed out in a ring, and pieces
// may come back in any order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "weft/transport/verbs/card.h"

namespace weft::transport::verbs {

class Staging {
 public:
  struct Piece {
    std::uint64_t id;
    std::byte* address;
    ibv_sge entry;
  };

  Staging(const Card& card, std::size_t bytes, std::size_t largest_piece)
      : buffer_(card, bytes), bytes_(bytes), largest_(largest_piece) {}

  // Allows for the end of the ring being skipped.
  bool has_room() const { return head_ - tail_ + 2 * largest_ <= bytes_; }

  Piece take(std::size_t bytes) {
    if (head_ % bytes_ + bytes > bytes_) head_ += bytes_ - head_ % bytes_;
    const std::size_t offset = head_ % bytes_;
    head_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
    taken_.push_back({head_, false});
    return {first_id_ + taken_.size() - 1, buffer_.at(offset), buffer_.piece(offset, bytes)};
  }

  void give_back(const Piece& piece) {
    taken_[piece.id - first_id_].returned = true;
    for (; !taken_.empty() && taken_.front().returned; ++first_id_) {
      tail_ = taken_.front().end;
      taken_.pop_front();
    }
  }

 private:
  static constexpr std::size_t kAlignment = 64;

  struct Taken {
    std::uint64_t end;
    bool returned;
  };

  Buffer buffer_;
  const std::size_t bytes_;
  const std::size_t largest_;
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::uint64_t first_id_ = 0;
  std::deque<Taken> taken_;
};

}  // namespace weft::transport::verbs
