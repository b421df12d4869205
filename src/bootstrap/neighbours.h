// The PEs that share this PE's host, and the passing of file descriptors between them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "weft/base/descriptor.h"
#include "weft/bootstrap/bootstrap.h"
#include "weft/bootstrap/socket.h"

namespace weft {

class Neighbours {
 public:
  // Collective over the job.
  explicit Neighbours(Bootstrap& bootstrap);

  // For each PE of the job, the lowest PE on its host.
  const std::vector<int>& hosts() const;

  // The PEs of this host in rising order, this one included.
  const std::vector<int>& pes() const;

  // Gives `mine` to each other PE of `group`, a sorted part of pes() that holds this PE, and hands theirs to
  // `receive`. Every PE of the group calls it with the same group; it does not use the bootstrap.
  void exchange(std::span<const int> group, std::span<const int> mine,
                const std::function<void(int pe, std::vector<Descriptor>)>& receive);

 private:
  class Exchange;

  int rank_;
  std::vector<int> hosts_;
  std::vector<int> pes_;
  std::vector<Token> names_;  // of the sockets of pes_
  Token key_{};               // the job's
  Descriptor socket_;
  std::vector<int> requests_;  // from PEs that wait for this one's descriptors, perhaps in an exchange yet to come
};

}  // namespace weft
