// A PE's line to the rendezvous. A thread listens on it, so that the PE ends with its job whatever it is doing.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "weft/base/waits.h"
#include "weft/bootstrap/protocol.h"

namespace weft {

class Member {
 public:
  // Waits for the rendezvous, but for no other PE. `last_words` runs before the end of the job ends this process.
  static std::shared_ptr<Member> join(const UniqueId& id, int rank, int size, std::function<void()> last_words = {});

  void allgather(std::span<const std::byte> mine, std::span<std::byte> all);

  // Lets this process exit without ending the job, until the next allgather. If the rendezvous lives in this process,
  // waits until all have left.
  void leave();

  // Ends the listening thread, which holds a reference to this object.
  void hang_up();

  // Asks for the end of the job. Returns only if the rendezvous has gone or does not answer.
  void request_end(int status, std::string_view message);

  // Has the rendezvous ask every PE what it waits for, and print that.
  void report(const Stall& stall);

  // A forked child shares the socket, and must keep off it.
  bool is_inherited() const { return getpid() != process_; }

  Member(const UniqueId& id, int rank, int size, std::function<void()> last_words);

 private:
  bool introduce(const UniqueId& id, int size);
  std::optional<Frame> receive();
  void send(Frame::Kind kind, int value = 0, std::span<const std::byte> body = {});
  void listen();
  void answer_roll_call();
  std::string_view describe_holder() const;
  std::string describe_lost_rendezvous() const;
  [[noreturn]] void exit_after_loss(std::string_view message);

  const int rank_;
  const pid_t process_ = getpid();
  const std::uint64_t server_;
  const std::string address_;
  const std::function<void()> last_words_;
  Descriptor socket_;
  FrameReader inbox_;  // the listening thread's, once that runs
  std::mutex sending_;

  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::optional<Frame> answer_;
  int reporter_ = 0;
  LongWait::Clock::time_point last_roll_call_ = LongWait::Clock::time_point::min();
  bool left_ = false;
  bool hung_up_ = false;
  bool lost_ = false;
};

}  // namespace weft
