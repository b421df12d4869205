#include "weft/transport/verbs/connection.h"

#include <algorithm>
#include <cstring>

#include "weft/base/log.h"

namespace weft::transport::verbs {
namespace {

constexpr int kDepth = 256;
constexpr int kInlineBytes = 188;  // with its headers, four 64-byte blocks of a ConnectX queue

// A silent peer is given up after 8 tries of 4.096 µs << 18, about 9 s.
constexpr int kTimeout = 18;
constexpr int kRetries = 7;

// A peer with no free receive buffer is tried again every 0.12 ms, for ever. That is the messages' back-pressure.
constexpr int kNotReadyDelay = 7;
constexpr int kNotReadyForEver = 7;

}  // namespace

Connection::Connection(const Card& card, ibv_srq* receives, int pe) : pe_(pe) {
  ibv_qp_init_attr wanted{};
  wanted.qp_type = IBV_QPT_RC;
  wanted.srq = receives;
  wanted.cap.max_send_wr = depth_ =
      std::min({kDepth, settings().queue_depth.value_or(kDepth), card.port().device.max_qp_wr});
  wanted.cap.max_send_sge = 1;
  wanted.cap.max_inline_data = kInlineBytes;
  pair_ = card.create_pair(wanted, 0);
  inline_bytes_ = wanted.cap.max_inline_data;
}

void join(ibv_qp* pair, const Port& port, const FarEnd& peer) {
  const std::string action = fmt::format("connect to PE {}", peer.pe);
  ibv_qp_attr state{};
  state.qp_state = IBV_QPS_RTR;
  state.ah_attr = port.route_to(peer.port);
  state.path_mtu = static_cast<ibv_mtu>(std::min(port.address.mtu, peer.port.mtu));
  state.dest_qp_num = peer.number;
  state.rq_psn = state.sq_psn = peer.first_packet;
  state.max_dest_rd_atomic = state.max_rd_atomic = std::min(port.address.reads, peer.port.reads);
  state.min_rnr_timer = kNotReadyDelay;
  check(ibv_modify_qp(pair, &state,
                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
        action);

  state.qp_state = IBV_QPS_RTS;
  state.timeout = kTimeout;
  state.retry_cnt = kRetries;
  state.rnr_retry = kNotReadyForEver;
  check(ibv_modify_qp(pair, &state,
                      IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                          IBV_QP_MAX_QP_RD_ATOMIC),
        action);
}

void Connection::submit() {
  chain_.assign(finished_ + requests_.size() - submitted_, {});
  for (ibv_send_wr& work : chain_) {
    Request& request = requests_[submitted_ - finished_];
    work.wr_id = ++submitted_;
    work.next = &work + 1;
    work.sg_list = &request.local;
    work.num_sge = 1;
    work.opcode = request.opcode;
    work.wr.rdma = {request.remote, request.remote_key};
    // The CPU copies inline data, so it must be in host memory, as staged data is.
    if (request.opcode != IBV_WR_RDMA_READ && request.staged && request.local.length <= inline_bytes_) {
      work.send_flags |= IBV_SEND_INLINE;
    }
    if (request.opcode == IBV_WR_SEND) work.send_flags |= IBV_SEND_SOLICITED;
  }
  chain_.back().next = nullptr;
  chain_.back().send_flags |= IBV_SEND_SIGNALED;
  ibv_send_wr* refused = nullptr;
  if (const int code = ibv_post_send(pair_.get(), chain_.data(), &refused))
    check(code, fmt::format("post to PE {}", pe_));
}

std::size_t Connection::finish(const ibv_wc& completion, Staging& staging) {
  const std::size_t count = completion.wr_id - finished_;
  for (; finished_ < completion.wr_id; ++finished_) {
    const Request& request = requests_.front();
    if (request.staged) {
      if (request.destination != nullptr)
        std::memcpy(request.destination, request.staged->address, request.local.length);
      staging.give_back(*request.staged);
    }
    requests_.pop_front();
  }
  return count;
}

std::string Connection::describe(const ibv_wc& completion) const {
  const Request& request = requests_.at(completion.wr_id - finished_ - 1);
  const char* const kind = request.opcode == IBV_WR_SEND         ? "a message"
                           : request.opcode == IBV_WR_RDMA_WRITE ? "an RDMA write"
                                                                 : "an RDMA read";
  return fmt::format("{} of {}", kind, format_bytes(request.local.length));
}

}  // namespace weft::transport::verbs
