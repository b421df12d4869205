#include "weft/bootstrap/neighbours.h"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <optional>

#include "weft/base/error.h"
#include "weft/base/waits.h"

namespace weft {
namespace {

// Linux's limit for one message.
constexpr std::size_t kMostDescriptors = 253;

// Abstract sockets join the processes that share a running kernel and a network namespace. The name tells apart
// machines that were cloned while running.
struct Host {
  std::array<char, 40> boot{};
  std::uint64_t network = 0;
  std::uint64_t name = 0;

  auto operator<=>(const Host&) const = default;
};

Host this_host() {
  Host host;
  if (!std::ifstream("/proc/sys/kernel/random/boot_id").getline(host.boot.data(), host.boot.size())) {
    throw Error("cannot read /proc/sys/kernel/random/boot_id, which tells hosts apart");
  }
  struct stat network {};
  check_system(stat("/proc/self/ns/net", &network), "read /proc/self/ns/net, which tells hosts apart");
  host.network = network.st_ino;
  std::array<char, HOST_NAME_MAX + 1> name{};
  check_system(gethostname(name.data(), HOST_NAME_MAX), "read the host's name");
  host.name = std::hash<std::string_view>()(name.data());
  return host;
}

struct Message {
  Token key;
  std::int32_t from;
  std::int32_t is_request;
};

// A datagram with room for descriptors and the sender's credentials.
struct Envelope {
  Message message{};
  iovec body{&message, sizeof message};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int)) + CMSG_SPACE(sizeof(ucred))> control{};
  msghdr header{nullptr, 0, &body, 1, control.data(), control.size(), 0};
};

}  // namespace

// A PE asks one peer at a time for its descriptors, and answers those that ask it. The kernel counts a user's
// descriptors in flight against the limit on open files, and this way at most one message of them is in flight per PE.
class Neighbours::Exchange {
 public:
  Exchange(Neighbours& self, std::span<const int> group, std::span<const int> mine)
      : self_(self), group_(group), mine_(mine), answered_(group.size()), unanswered_(group.size() - 1) {}

  std::vector<Descriptor> fetch(int pe) {
    while (!send(pe, true, {})) progress(true);
    while (!fetched_) progress(false);
    return std::exchange(fetched_, std::nullopt).value_or(std::vector<Descriptor>());
  }

  void finish() {
    while (unanswered_ > 0) progress(false);
  }

 private:
  // Nothing signals that a peer's queue has room again, so a send that must be retried waits on a timer.
  void progress(bool retrying) {
    const std::size_t before = unanswered_;
    if (!answer_requests()) retrying = true;
    if (take_message() || unanswered_ != before) return wait_.restart();
    pollfd readable{self_.socket_.get(), POLLIN, 0};
    poll(&readable, 1, retrying ? 1 : static_cast<int>(LongWait::kPeriod.count()));
    if (wait_.is_due()) wait_.mention_in_call("for the PEs of its host to share their memory");
  }

  // False if an answer is still to be sent.
  bool answer_requests() {
    bool all_sent = true;
    std::erase_if(self_.requests_, [&](int pe) {
      const auto place = std::ranges::lower_bound(group_, pe);
      if (place == group_.end() || *place != pe || answered_[place - group_.begin()]) return false;
      if (!send(pe, false, mine_)) return all_sent = false;
      answered_[place - group_.begin()] = true;
      --unanswered_;
      return true;
    });
    return all_sent;
  }

  // False if it must be tried again.
  bool send(int pe, bool is_request, std::span<const int> descriptors) const {
    Address address = local_address(self_.names_.at(std::ranges::lower_bound(self_.pes_, pe) - self_.pes_.begin()));
    Envelope envelope{{self_.key_, self_.rank_, is_request ? 1 : 0}};
    envelope.header.msg_name = address.get();
    envelope.header.msg_namelen = address.length;
    envelope.header.msg_controllen = descriptors.empty() ? 0 : CMSG_SPACE(descriptors.size_bytes());
    if (cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
      rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
    }
    if (sendmsg(self_.socket_.get(), &envelope.header, MSG_NOSIGNAL) >= 0) return true;
    const int code = errno;
    if (code == EAGAIN || code == ETOOMANYREFS) return false;
    if (code == ECONNREFUSED) throw Error("PE {} has gone while PE {} shares memory with it", pe, self_.rank_);
    throw_system_error(fmt::format("pass descriptors to PE {}", pe), code);
  }

  // False if none waits. Drops what does not come from this user and this job.
  bool take_message() {
    Envelope envelope;
    const ssize_t got = recvmsg(self_.socket_.get(), &envelope.header, MSG_CMSG_CLOEXEC);
    if (got < 0 && errno == EAGAIN) return false;
    check_system(got, "receive descriptors");

    std::vector<Descriptor> descriptors;
    bool from_this_user = false;
    for (cmsghdr* part = CMSG_FIRSTHDR(&envelope.header); part != nullptr; part = CMSG_NXTHDR(&envelope.header, part)) {
      if (part->cmsg_type == SCM_CREDENTIALS)
        from_this_user = reinterpret_cast<ucred*>(CMSG_DATA(part))->uid == getuid();
      if (part->cmsg_type != SCM_RIGHTS) continue;
      const std::size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);
      for (const int fd : std::span(reinterpret_cast<int*>(CMSG_DATA(part)), count)) descriptors.emplace_back(fd);
    }

    const Message& message = envelope.message;
    if (!from_this_user || got != sizeof message || !same_token(message.key, self_.key_)) return true;
    if ((envelope.header.msg_flags & MSG_CTRUNC) != 0) {
      throw Error("the limit on open files (ulimit -n) leaves no room for the descriptors of PE {}", message.from);
    }
    if (message.is_request != 0) {
      self_.requests_.push_back(message.from);
    } else {
      fetched_ = std::move(descriptors);
    }
    return true;
  }

  Neighbours& self_;
  std::span<const int> group_;
  std::span<const int> mine_;
  std::vector<bool> answered_;
  std::size_t unanswered_;
  std::optional<std::vector<Descriptor>> fetched_;
  LongWait wait_;
};

Neighbours::Neighbours(Bootstrap& bootstrap)
    : rank_(bootstrap.rank()),
      socket_(check_system(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a local socket")) {
  struct Card {
    Host host;
    Token name;
    Token key;
  };
  const Card mine{this_host(), random_token(), random_token()};
  const Address address = local_address(mine.name);
  const int on = 1;
  check_system(setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on), "ask for senders' credentials");
  check_system(bind(socket_.get(), address.get(), address.length), "name a local socket");

  const std::vector<Card> cards = bootstrap.allgather(mine);
  key_ = cards.front().key;
  std::map<Host, int> lowest;
  for (int pe = 0; pe < bootstrap.size(); ++pe) {
    hosts_.push_back(lowest.try_emplace(cards[pe].host, pe).first->second);
    if (cards[pe].host != mine.host) continue;
    pes_.push_back(pe);
    names_.push_back(cards[pe].name);
  }
}

const std::vector<int>& Neighbours::hosts() const { return hosts_; }

const std::vector<int>& Neighbours::pes() const { return pes_; }

void Neighbours::exchange(std::span<const int> group, std::span<const int> mine,
                          const std::function<void(int pe, std::vector<Descriptor>)>& receive) {
  if (mine.size() > kMostDescriptors) throw Error("cannot pass {} descriptors at once", mine.size());
  if (!std::ranges::includes(pes_, group) || !std::ranges::binary_search(group, rank_)) {
    throw Error("PE {} cannot pass descriptors within a group that is not on its host", rank_);
  }
  const std::size_t place = std::ranges::lower_bound(group, rank_) - group.begin();
  Exchange exchange(*this, group, mine);
  for (std::size_t step = 1; step < group.size(); ++step) {
    const int pe = group[(place + step) % group.size()];
    receive(pe, exchange.fetch(pe));
  }
  exchange.finish();
}

}  // namespace weft
