#include "weft/transport/shuffler.h"

#include <algorithm>
#include <map>

#include "weft/transport/engine.h"

namespace weft::transport {
namespace {

using namespace std::chrono_literals;

// Far longer than a message takes, even on a busy machine.
constexpr std::chrono::microseconds kHoldOvertaken = 10ms;

// For a PE that makes no further call, or whose kernels wait, which the engine cannot see.
constexpr std::chrono::microseconds kHoldNewest = 2ms;

constexpr std::size_t kMostHeld = 256;

std::mt19937 seeded(int seed, int rank) {
  std::seed_seq sequence{seed, rank};
  return std::mt19937(sequence);
}

}  // namespace

Shuffler::Shuffler(Protocol& protocol, int seed, int rank) : protocol_(protocol), random_(seeded(seed, rank)) {}

// Of a long put only the end is held, which the protocol copies at once when it is released.
void Shuffler::Path::put(Peer& peer, Place to, Operand from, std::size_t bytes, Company company) {
  if (bytes == 0) return;
  const std::size_t tail = self_.holds_next() ? std::min(bytes, kWholeWordBytes) : 0;
  const auto head = static_cast<std::int64_t>(bytes - tail);
  if (head != 0) self_.clear_way(peer).put(peer, to, from, head, company);
  if (tail == 0) return;
  self_.hold({&queue_, &peer, {to.segment, to.offset + head}, {}, from + head, std::vector<std::byte>(tail)});
  if (source_ == Source::taken) self_.take_source(self_.held_.back());
}

void Shuffler::Path::put_strided(Peer& peer, Place to, Operand from, const Strides& strides) {
  if (strides.count == 0) return;
  Strides others = strides;
  const auto last = static_cast<std::int64_t>(--others.count);
  if (last != 0) self_.clear_way(peer).put_strided(peer, to, from, others);
  put(peer, {to.segment, to.offset + last * strides.to}, from + last * strides.from, strides.block, Company::in_burst);
}

void Shuffler::Path::atomic(Peer& peer, Place word, const Atomic& request) {
  if (self_.holds_next()) return self_.hold({&queue_, &peer, word, request, {}, {}});
  self_.clear_way(peer).atomic(peer, word, request);
}

void Shuffler::Path::signal(Peer& peer, Place word, const Atomic& update) {
  self_.release(queue_, peer.pe);
  self_.clear_way(peer).signal(peer, word, update);
}

// A signal that brings data of its own orders no other.
void Shuffler::Path::put_signal(Peer& peer, Place to, Operand from, std::size_t bytes, Place word,
                                const Atomic& update) {
  if (bytes == 0) return signal(peer, word, update);
  self_.clear_way(peer).put_signal(peer, to, from, bytes, word, update);
}

void Shuffler::hold(Held operation) {
  if (held_.size() == kMostHeld) release_if([&](const Held& other) { return &other == &held_.front(); });
  overtake();
  operation.fences = fences_.load(std::memory_order_relaxed);
  operation.due = Clock::now() + kHoldNewest;
  held_.push_back(std::move(operation));
}

void Shuffler::overtake() {
  if (!held_.empty() && !std::exchange(held_.back().overtaken, true)) held_.back().due = Clock::now() + kHoldOvertaken;
}

// For an operation that goes at once.
Protocol& Shuffler::clear_way(const Peer& peer) {
  const std::uint64_t fences = fences_.load(std::memory_order_relaxed);
  release_if([&](const Held& held) { return held.peer == &peer && held.fences < fences; });
  overtake();
  protocol_.fence();
  return protocol_;
}

void Shuffler::take_source(Held& operation) {
  if (const auto lent = std::exchange(operation.lent, std::nullopt)) {
    protocol_.memory().load(operation.data.data(), *lent, operation.data.size());
  }
}

void Shuffler::take_sources() {
  for (Held& operation : held_) take_source(operation);
}

template <class Choice>
bool Shuffler::release_if(Choice chosen) {
  // For each peer, the operations that were fenced fewer times than this must go too.
  std::map<const Peer*, std::uint64_t> fenced_before;
  std::vector<bool> choices;
  choices.reserve(held_.size());
  for (const Held& held : held_) {
    choices.push_back(chosen(held));
    if (choices.back()) fenced_before[held.peer] = held.fences;
  }
  if (fenced_before.empty()) return false;

  std::vector<Held> going;
  std::deque<Held> staying;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (choices[i] || held_[i].fences < fenced_before[held_[i].peer]) {
      going.push_back(std::move(held_[i]));
    } else {
      staying.push_back(std::move(held_[i]));
    }
  }
  held_ = std::move(staying);

  // Between two fences, the newest goes first.
  std::ranges::reverse(going);
  std::ranges::stable_sort(going, {}, &Held::fences);
  for (Held& operation : going) {
    operation.queue->add(operation.peer->pe);
    protocol_.fence();
    if (operation.atomic) {
      protocol_.atomic(*operation.peer, operation.place, *operation.atomic);
    } else {
      take_source(operation);
      protocol_.put(*operation.peer, operation.place, Operand::host(operation.data.data()), operation.data.size(),
                    Company::in_burst);
    }
  }
  return true;
}

void Shuffler::release(const Queue& queue, std::optional<int> pe) {
  release_if([&](const Held& held) { return held.queue == &queue && (!pe || held.peer->pe == pe); });
}

void Shuffler::release_all() {
  release_if([](const Held&) { return true; });
}

void Shuffler::release_newest() {
  if (!held_.empty() && !held_.back().overtaken) release_if([](const Held& held) { return !held.overtaken; });
}

bool Shuffler::release_due() {
  return !held_.empty() && release_if([now = Clock::now()](const Held& held) { return held.due <= now; });
}

}  // namespace weft::transport
