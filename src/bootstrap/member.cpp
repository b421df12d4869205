#include "weft/bootstrap/member.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "weft/base/error.h"
#include "weft/base/log.h"
#include "weft/bootstrap/ending.h"
#include "weft/bootstrap/roll_call.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using Kind = Frame::Kind;

// A rendezvous that is flooded with strangers drops lines before it has read them.
constexpr int kMostCalls = 8;

// For a PE that has left to finish by itself, and for a launcher to see a failure before it sees its consequences.
constexpr auto kGrace = 500ms;

}  // namespace

std::shared_ptr<Member> Member::join(const UniqueId& id, int rank, int size, std::function<void()> last_words) {
  auto member = std::make_shared<Member>(id, rank, size, std::move(last_words));
  run_in_background([member] { member->listen(); });
  report_stalls_to([weak = std::weak_ptr(member)](const Stall& stall) {
    if (const auto joined = weak.lock()) joined->report(stall);
  });
  return member;
}

Member::Member(const UniqueId& id, int rank, int size, std::function<void()> last_words)
    : rank_(rank), server_(id.server), address_(to_hex(id.address.bytes)), last_words_(std::move(last_words)) {
  if (id.protocol != kProtocol || id.address.length > id.address.bytes.size()) {
    throw Error("the unique id was not made by shmemx_get_uniqueid, or by another version of Weft");
  }
  if (size < 1 || size > kMostPes || rank < 0 || rank >= size) {
    throw Error("there is no PE {} in a job of {} PEs", rank, size);
  }
  for (int call = 0; call < kMostCalls; ++call) {
    if (introduce(id, size)) return;
  }
  throw Error("the job at {} hangs up without an answer", id.address.describe());
}

bool Member::introduce(const UniqueId& id, int size) {
  socket_ = connect_to(id.address);
  inbox_ = {};
  const Hello hello{kProtocol, id.key, rank_, size};
  send(Kind::hello, server_ == process_tag() ? 1 : 0, std::as_bytes(std::span(&hello, 1)));
  const auto answer = receive();
  if (answer && answer->kind != Kind::welcome) {
    throw Error("the job at {} has another key than this unique id", id.address.describe());
  }
  return answer.has_value();
}

void Member::allgather(std::span<const std::byte> mine, std::span<std::byte> all) {
  if (is_inherited()) throw Error("a child that a PE has forked is not in the job");
  if (all.size() > kMostFrameBytes) throw Error("{} are too many for the bootstrap", format_bytes(all.size()));
  std::unique_lock lock(mutex_);
  if (lost_) throw Error("the job has ended: the process that made its unique id has exited");
  left_ = false;
  lock.unlock();
  send(Kind::gather, 0, mine);

  LongWait wait;
  lock.lock();
  while (!changed_.wait_for(lock, LongWait::kPeriod, [&] { return answer_ && answer_->kind == Kind::gathered; })) {
    lock.unlock();
    wait.mention_in_call("for every PE to come");
    lock.lock();
  }
  const Frame answer = std::exchange(answer_, std::nullopt).value_or(Frame{});
  if (answer.body.size() != all.size())
    throw Error("an allgather gave {} bytes, not {}", answer.body.size(), all.size());
  std::ranges::copy(answer.body, all.begin());
}

void Member::leave() {
  if (is_inherited()) return;
  std::unique_lock lock(mutex_);
  left_ = true;
  lock.unlock();
  send(Kind::leave);
  if (server_ != process_tag()) return;

  lock.lock();
  changed_.wait(lock, [&] { return answer_ || lost_; });
  answer_.reset();
}

void Member::hang_up() {
  if (is_inherited()) return;
  const std::scoped_lock lock(mutex_);
  hung_up_ = true;
  shutdown(socket_.get(), SHUT_RDWR);
}

void Member::request_end(int status, std::string_view message) {
  if (is_inherited()) return;
  flush_output();
  send(Kind::end, status, std::as_bytes(std::span(message)));
  std::unique_lock lock(mutex_);
  left_ = false;
  changed_.wait_for(lock, 10s, [&] { return lost_; });
}

void Member::report(const Stall& stall) {
  const std::string waits = describe_waits();
  const auto was_called = [&, lately = LongWait::Clock::now() - RollCall::kPatience] {
    return last_roll_call_ > lately;
  };
  // Under the lock, so that this comes before the PE's answer to a roll call or not at all.
  std::unique_lock lock(mutex_);
  if (stall.ends_job || !was_called())
    send(Kind::stalled, stall.ends_job ? 1 : 0, std::as_bytes(std::span(stall.heading)));
  if (changed_.wait_for(lock, 2 * RollCall::kPatience, was_called)) return;
  const std::string why = fmt::format("{} is stopped, or cut off", describe_holder());
  lock.unlock();
  report_alone(stall, rank_, waits, address_, why);
  if (!stall.ends_job) return;
  send(Kind::end, 1);  // so that the rendezvous adds nothing, should it wake
  exit_after_loss("");
}

// A line that has broken is noticed by the listening thread.
void Member::send(Kind kind, int value, std::span<const std::byte> body) {
  const std::scoped_lock lock(sending_);
  send_all(socket_, encode(kind, value, body));
}

std::optional<Frame> Member::receive() try {
  std::array<std::byte, 16384> buffer;
  for (;;) {
    if (auto frame = inbox_.next(kMostFrameBytes)) return frame;
    const ssize_t got = TEMP_FAILURE_RETRY(recv(socket_.get(), buffer.data(), buffer.size(), 0));
    if (got <= 0) return std::nullopt;
    inbox_.append(std::span(buffer).first(got));
  }
} catch (const Error&) {
  return std::nullopt;  // what answered is not a rendezvous
}

void Member::listen() {
  while (auto frame = receive()) {
    if (frame->kind == Kind::roll_call) {
      answer_roll_call();
      continue;
    }
    std::unique_lock lock(mutex_);
    if (frame->kind == Kind::ended) {
      if (left_) changed_.wait_for(lock, kGrace, [&] { return !left_; });
      exit_process(frame->value, last_words_);
    }
    if (frame->kind == Kind::pe_lost) exit_after_loss("");
    if (frame->kind == Kind::gathered) reporter_ = frame->value;
    answer_ = std::move(frame);
    changed_.notify_all();
  }

  const std::scoped_lock lock(mutex_);
  if (!hung_up_ && (!left_ || server_ == 0)) exit_after_loss(rank_ == reporter_ ? describe_lost_rendezvous() : "");
  lost_ = true;
  changed_.notify_all();
}

void Member::answer_roll_call() {
  flush_output();
  const std::string waits = describe_waits();
  const std::scoped_lock lock(mutex_);
  send(Kind::waits, 0, std::as_bytes(std::span(waits)));
  last_roll_call_ = LongWait::Clock::now();
  changed_.notify_all();
}

std::string_view Member::describe_holder() const {
  if (server_ == 0) return "oshrun";
  return reporter_ == 1 ? "PE 0" : "the process that made the job's unique id";
}

std::string Member::describe_lost_rendezvous() const {
  if (server_ == 0) return "oshrun has gone";
  return fmt::format("{} was killed, was cut off, or {}", describe_holder(),
                     reporter_ == 1 ? "exited without calling shmem_finalize" : "has exited");
}

// A launcher returns the first failure that it sees, which should be the cause and not this exit.
void Member::exit_after_loss(std::string_view message) {
  exit_process(1, [&] {
    if (!message.empty()) log_line(message);
    if (server_ != 0) std::this_thread::sleep_for(kGrace);
    if (last_words_) last_words_();
  });
}

}  // namespace weft
