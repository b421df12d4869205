#include "weft/bootstrap/unique_id.h"

#include <exception>

#include "weft/base/log.h"
#include "weft/bootstrap/ending.h"
#include "weft/bootstrap/launcher.h"
#include "weft/bootstrap/member.h"
#include "weft/bootstrap/rendezvous.h"

namespace weft {
namespace {

void host(Rendezvous& rendezvous) {
  while (!rendezvous.all_have_exited()) {
    rendezvous.serve();
    if (const auto& verdict = rendezvous.verdict()) rendezvous.end(verdict->status, verdict->message);
  }
}

class IdBootstrap final : public Bootstrap {
 public:
  IdBootstrap(const UniqueId& id, int rank, int size)
      : rank_(rank), size_(size), member_(Member::join(id, rank, size, [size] { disconnect_ending_job(size); })) {}

  ~IdBootstrap() override {
    if (std::uncaught_exceptions() == 0) member_->leave();
    member_->hang_up();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::string_view name() const override { return "unique id"; }

  void allgather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) override {
    member_->allgather(mine, all);
  }

  [[noreturn]] void end_job(int status, std::string_view message) override {
    member_->request_end(status, message);
    exit_alone(status, message);
  }

 private:
  int rank_;
  int size_;
  std::shared_ptr<Member> member_;
};

}  // namespace

UniqueId make_unique_id(Reach reach) {
  const auto rendezvous =
      std::make_shared<Rendezvous>(reach == Reach::network ? network_address() : local_address(random_token()));
  UniqueId id = rendezvous->id();
  id.server = process_tag();
  log_debug("the job meets at {}", id.address.describe());
  run_in_background([rendezvous] { host(*rendezvous); });
  return id;
}

std::shared_ptr<Bootstrap> join_by_id(const UniqueId& id, int rank, int size) {
  auto bootstrap = std::make_shared<IdBootstrap>(id, rank, size);
  bootstrap->barrier();
  return bootstrap;
}

}  // namespace weft
