// A UCX context and its one worker, set up for active messages and for sleeping.
#pragma once

#include <ucp/api/ucp.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace weft::transport::ucx {

inline constexpr unsigned kMessageId = 0;

class Worker {
 public:
  Worker();

  ucp_worker_h get() const { return worker_.get(); }

  // "UCX 1.13.1, tcp/eth0".
  std::string describe() const;
  std::vector<std::byte> address() const;

  void on_message(ucp_am_recv_callback_t handler, void* argument);

  // Closes an endpoint without a word to its peer, which may have gone.
  void abandon(ucp_ep_h endpoint);

  bool arm();
  int descriptor() const { return descriptor_; }

 private:
  std::unique_ptr<ucp_context, decltype(&ucp_cleanup)> context_{nullptr, ucp_cleanup};
  std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_{nullptr, ucp_worker_destroy};
  int descriptor_ = -1;
};

}  // namespace weft::transport::ucx
