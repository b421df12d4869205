// What a context keeps of its traffic: the peers that it has used since its last quiet, so that quiet costs only for
// those. The engine's lock guards it.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::transport {

class Queue {
 public:
  void add(int pe) {
    const std::size_t word = pe / 64;
    const std::uint64_t bit = std::uint64_t{1} << pe % 64;
    if (word >= listed_.size()) listed_.resize(word + 1);
    if ((listed_[word] & bit) != 0) return;
    listed_[word] |= bit;
    pes_.push_back(pe);
  }

  template <class Predicate>
  void remove_if(Predicate finished) {
    std::erase_if(pes_, [&](int pe) {
      if (!finished(pe)) return false;
      listed_[pe / 64] &= ~(std::uint64_t{1} << pe % 64);
      return true;
    });
  }

  const std::vector<int>& pes() const { return pes_; }

 private:
  std::vector<int> pes_;
  std::vector<std::uint64_t> listed_;  // one bit a PE
};

}  // namespace weft::transport
