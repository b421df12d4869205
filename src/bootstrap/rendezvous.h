// Where the PEs of a job meet. It answers their allgathers and, as the one place that hears from all of them,
// decides why the job ends. oshrun holds one; otherwise a thread of the process that made the unique id does.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "weft/bootstrap/roll_call.h"
#include "weft/bootstrap/switchboard.h"

namespace weft {

class Rendezvous : Switchboard::Listener {
 public:
  struct Verdict {
    int status = 1;
    std::string message;
    std::optional<int> lost_pe;  // it hung up unannounced; whoever started it may soon know why
  };

  // A launcher gives the job's size, and reports exits through note_exit. Otherwise the first PE to join gives the
  // size, and hanging up counts as an exit.
  explicit Rendezvous(const Address& address, std::optional<int> launched_size = std::nullopt);

  const UniqueId& id() const { return switchboard_.id(); }

  // Handles what has come, waiting at most until `also` is readable or `limit` has passed.
  void serve(int also = -1, std::optional<std::chrono::milliseconds> limit = std::nullopt);

  void note_exit(int pe);
  bool all_have_exited() const;

  // The first reason to end the job. Whoever holds the rendezvous acts on it, by calling end.
  const std::optional<Verdict>& verdict() const { return verdict_; }

  // Prints `message` unless it is empty, and has every PE exit with `status`, also those that join later.
  void end(int status, const std::string& message);

 private:
  struct Seat {
    Switchboard::Line* line = nullptr;
    std::optional<std::vector<std::byte>> part;  // of the allgather under way
    bool left = false;                           // since the last allgather
    bool exited = false;
  };

  void on_hello(Switchboard::Line& line, const Hello& hello, bool holds_rendezvous) override;
  void on_frame(Switchboard::Line& line, const Frame& frame) override;
  void on_hang_up(Switchboard::Line& line) override;

  void finish_allgather();
  void start_roll_call(Stall stall);
  void finish_roll_call();
  void check_departure(int pe);
  void check_waits();
  void conclude(Verdict verdict);
  int size() const { return static_cast<int>(seats_.size()); }

  Switchboard switchboard_;
  bool launched_;
  std::vector<Seat> seats_;
  int parts_ = 0;
  std::optional<int> holder_;  // the PE in whose process this is
  bool holder_waits_ = false;  // for all to leave
  std::vector<Switchboard::Line*> lines_;
  std::optional<RollCall> roll_call_;
  std::optional<Verdict> verdict_;
  std::optional<int> end_status_;
};

}  // namespace weft
