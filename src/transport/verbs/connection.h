// A reliable connection to one peer, and the work requests on it. It never holds more than its queue does.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "weft/transport/verbs/card.h"
#include "weft/transport/verbs/staging.h"

namespace weft::transport::verbs {

struct Request {
  ibv_wr_opcode opcode;
  ibv_sge local;
  std::uint64_t remote = 0;
  std::uint32_t remote_key = 0;
  std::optional<Staging::Piece> staged = {};  // the piece that `local` names, if it does
  std::byte* destination = nullptr;           // where a staged read goes on to
};

// The other end of a reliable connection. Both sides give the same first packet number.
struct FarEnd {
  int pe;
  PortAddress port;
  std::uint32_t number;
  std::uint32_t first_packet;
};

// Takes a queue pair from INIT to ready.
void join(ibv_qp* pair, const Port& port, const FarEnd& peer);

class Connection {
 public:
  Connection(const Card& card, ibv_srq* receives, int pe);

  int pe() const { return pe_; }
  std::uint32_t number() const { return pair_->qp_num; }

  void join(const Port& port, const FarEnd& peer) {
    verbs::join(pair_.get(), port, peer);
    joined_ = true;
  }
  bool is_joined() const { return joined_; }

  // Whether the peer is known to have joined too. Only then may anything be posted.
  bool is_open() const { return open_; }
  void open() { open_ = true; }

  bool has_room() const { return open_ && requests_.size() < depth_; }
  bool has_unsubmitted() const { return submitted_ != finished_ + requests_.size(); }
  std::uint64_t finished() const { return finished_; }

  void add(const Request& request) { requests_.push_back(request); }

  // Posts what has been added in one call, with a completion only for the last.
  void submit();

  // Finishes the requests up to the one whose completion this is, and returns how many those were.
  std::size_t finish(const ibv_wc& completion, Staging& staging);

  // "an RDMA write of 8 B".
  std::string describe(const ibv_wc& completion) const;

 private:
  const int pe_;
  Handle<ibv_qp> pair_;
  std::size_t depth_ = 0;
  std::uint32_t inline_bytes_ = 0;
  bool joined_ = false;
  bool open_ = false;

  std::deque<Request> requests_;  // the unfinished ones. A request's wr_id is its number, counted from 1
  std::uint64_t finished_ = 0;
  std::uint64_t submitted_ = 0;
  std::vector<ibv_send_wr> chain_;
};

}  // namespace weft::transport::verbs
