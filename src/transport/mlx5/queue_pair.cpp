#include "weft/transport/mlx5/queue_pair.h"

#include <infiniband/mlx5dv.h>

#include <algorithm>
#include <span>

#include "weft/platform/host.h"

namespace weft::transport::mlx5 {
namespace {

using platform::Host;
using wire::mlx5::Completion;
using wire::mlx5::Opcode;
using wire::mlx5::Status;

// No one tells the card which entries have been read, as it cannot make more than there are requests.
verbs::Handle<ibv_cq> create_completions(const Domain& domain, std::uint32_t depth) {
  ibv_cq_init_attr_ex wanted{};
  wanted.cqe = depth - 1;  // the driver adds one
  wanted.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD;
  wanted.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
  wanted.parent_domain = domain.get();
  mlx5dv_cq_init_attr form{};
  form.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE;
  form.cqe_size = sizeof(Completion);
  return verbs::own(ibv_cq_ex_to_cq(mlx5dv_create_cq(domain.card().port().context.get(), &wanted, &form)),
                    "create a completion queue for kernels");
}

// With only these operations, the driver allows one block for each request.
verbs::Handle<ibv_qp> create_pair(const Domain& domain, ibv_cq* completions, std::uint32_t depth) {
  ibv_qp_init_attr_ex wanted{};
  wanted.qp_type = IBV_QPT_RC;
  wanted.send_cq = wanted.recv_cq = completions;
  wanted.cap.max_send_wr = depth;
  wanted.cap.max_send_sge = 1;
  wanted.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  wanted.pd = domain.get();
  wanted.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
                          IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
  // Otherwise short results would come in the completion entry, for the driver to copy.
  mlx5dv_qp_init_attr form{};
  form.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
  form.create_flags = MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE;
  return verbs::own(mlx5dv_create_qp(domain.card().port().context.get(), &wanted, &form),
                    "create a queue pair for kernels");
}

const char* name_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::nop: return "an empty request";
    case Opcode::write: return "an RDMA write";
    case Opcode::read: return "an RDMA read";
    default: return "an atomic";
  }
}

const char* meaning_of(std::uint8_t syndrome) {
  switch (syndrome) {
    case MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR: return "it is too long";
    case MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR: return "the card takes it for malformed";
    case MLX5_CQE_SYNDROME_LOCAL_PROT_ERR: return "its local operand is not registered memory";
    case MLX5_CQE_SYNDROME_WR_FLUSH_ERR: return "its queue had failed";
    case MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR: return "the peer's card does not take such a request";
    case MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR: return "its remote operand is not registered memory; was it freed?";
    case MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR: return "the PE has died or its link is down";
    default: return "see MLX5_CQE_SYNDROME in mlx5dv.h";
  }
}

}  // namespace

QueuePair::QueuePair(Domain& domain, std::uint32_t depth, int pe)
    : depth_(depth),
      completions_(create_completions(domain, depth)),
      pair_(create_pair(domain, completions_.get(), depth)) {
  domain.card().initialise(pair_.get(), 0);

  mlx5dv_qp send{};
  mlx5dv_cq done{};
  mlx5dv_obj objects{};
  objects.qp = {pair_.get(), &send};
  objects.cq = {completions_.get(), &done};
  verbs::check(mlx5dv_init_obj(&objects, MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ), "find a queue's memory");
  if (send.sq.wqe_cnt != depth || done.cqe_cnt != depth || !domain.holds(send.sq.buf) || !domain.holds(send.dbrec) ||
      !domain.holds(done.buf)) {
    throw Error("libmlx5 has made queues of {} blocks and {} completions, not of {} in the memory given to it",
                send.sq.wqe_cnt, done.cqe_cnt, depth);
  }
  parts_.segments = static_cast<Quad*>(send.sq.buf);
  parts_.completions = static_cast<const Completion*>(done.buf);
  parts_.record = &send.dbrec[MLX5_SND_DBR];
  parts_.doorbell = static_cast<std::uint64_t*>(send.bf.reg);
  parts_.number = pair_->qp_num;
  parts_.pe = pe;
}

std::uint16_t QueuePair::rung() const { return Host::swap_bytes(Host::load_acquire(parts_.record)); }

Status QueuePair::status(std::uint32_t entry) const { return Status::of<Host>(parts_.completions[entry]); }

// The newest entry is the last of the first one's lap. If the card writes meanwhile, the search ends at an older one.
std::uint16_t QueuePair::finished() const {
  Status newest = status(0);
  if (!newest.is_written()) return 0;
  for (std::uint32_t at = 0, step = depth_ / 2; step != 0; step /= 2) {
    const Status later = status(at + step);
    if (!later.is_written() || later.is_of_odd_lap() != newest.is_of_odd_lap()) continue;
    at += step;
    newest = later;
  }
  if (!newest.is_success()) throw_failure();
  return newest.index() + 1;
}

// An end that is not between the two counts is one that the card has passed, however long ago.
bool QueuePair::has_finished(std::uint16_t end) const {
  const std::uint16_t done = finished();
  return static_cast<std::uint16_t>(end - done - 1) >= static_cast<std::uint16_t>(rung() - done);
}

// The card flushes all requests behind the one that has failed.
void QueuePair::throw_failure() const {
  const Completion* cause = nullptr;
  for (const Completion& entry : std::span(parts_.completions, depth_)) {
    const Status status = Status::of<Host>(entry);
    if (!status.is_written() || status.is_success()) continue;
    if (cause == nullptr || entry.syndrome != MLX5_CQE_SYNDROME_WR_FLUSH_ERR) cause = &entry;
  }
  if (cause == nullptr) throw Error("a completion queue for PE {} has been overwritten", parts_.pe);
  throw Error("{} to PE {} failed with syndrome {:#04x} (vendor code {:#04x}): {}",
              name_of(static_cast<Opcode>(Host::swap_bytes(cause->opcode_and_queue) >> 24)), parts_.pe, cause->syndrome,
              cause->vendor_syndrome, meaning_of(cause->syndrome));
}

}  // namespace weft::transport::mlx5
