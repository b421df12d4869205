// What a context keeps of its traffic: the peers that it has used since its last quiet, so that quiet costs only for
// those. The engine's lock guards it.
#pragma once

#include <cstddef>
#include <vector>

namespace weft::transport {

class Queue {
 public:
  bool holds(int pe) const { return static_cast<std::size_t>(pe) < listed_.size() && listed_[pe]; }

  void add(int pe) {
    if (holds(pe)) return;
    if (static_cast<std::size_t>(pe) >= listed_.size()) listed_.resize(pe + 1);
    listed_[pe] = true;
    pes_.push_back(pe);
  }

  template <class Predicate>
  void remove_if(Predicate finished) {
    std::erase_if(pes_, [&](int pe) {
      listed_[pe] = !finished(pe);
      return !listed_[pe];
    });
  }

  const std::vector<int>& pes() const { return pes_; }

 private:
  std::vector<int> pes_;
  std::vector<bool> listed_;
};

}  // namespace weft::transport
