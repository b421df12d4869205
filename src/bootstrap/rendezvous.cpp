#include "weft/bootstrap/rendezvous.h"

#include <algorithm>

#include "weft/base/error.h"
#include "weft/base/log.h"

namespace weft {

using Kind = Frame::Kind;
using Line = Switchboard::Line;

Rendezvous::Rendezvous(const Address& address, std::optional<int> launched_size)
    : switchboard_(address), launched_(launched_size.has_value()), seats_(launched_size.value_or(0)) {}

void Rendezvous::serve(int also, std::optional<std::chrono::milliseconds> limit) {
  if (roll_call_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(roll_call_->deadline() - RollCall::Clock::now());
    limit = std::min(left, limit.value_or(left));
  }
  try {
    switchboard_.serve(*this, also, limit);
  } catch (const Error& error) {
    conclude({1, error.what(), {}});
  }
  check_waits();
  finish_roll_call();
}

void Rendezvous::note_exit(int pe) {
  Seat& seat = seats_.at(pe);
  seat.exited = true;
  if (seat.line != nullptr) check_departure(pe);  // a child that it forked keeps the line open
  check_waits();
}

bool Rendezvous::all_have_exited() const { return !seats_.empty() && std::ranges::all_of(seats_, &Seat::exited); }

void Rendezvous::end(int status, const std::string& message) {
  if (end_status_) return;
  end_status_ = status;
  if (!message.empty()) log_line(message);

  // The holder comes last, as its exit stops this thread.
  std::partition(lines_.begin(), lines_.end(), [&](const Line* line) { return !holder_ || line->pe != holder_; });
  const bool lost = !launched_ && verdict_ && verdict_->lost_pe;
  for (Line* line : lines_) Switchboard::send(*line, encode(lost ? Kind::pe_lost : Kind::ended, status));
}

void Rendezvous::on_hello(Line& line, const Hello& hello, bool holds_rendezvous) {
  lines_.push_back(&line);
  if (end_status_) return Switchboard::send(line, encode(Kind::ended, *end_status_));

  if (seats_.empty() && hello.size > 0 && hello.size <= kMostPes) seats_.resize(hello.size);
  if (hello.size != size() || hello.rank < 0 || hello.rank >= size()) {
    return conclude({1, fmt::format("PE {} joined a job of {} PEs as one of {}", hello.rank, size(), hello.size), {}});
  }
  Seat& seat = seats_[hello.rank];
  if (seat.line != nullptr) return conclude({1, fmt::format("two processes joined the job as PE {}", hello.rank), {}});
  seat = {&line, {}, false, false};
  line.pe = hello.rank;
  if (holds_rendezvous) holder_ = hello.rank;
}

void Rendezvous::on_frame(Line& line, const Frame& frame) {
  if (frame.kind == Kind::end) return conclude({frame.value, std::string(frame.text()), {}});
  if (!line.pe || verdict_ || end_status_) return;

  Seat& seat = seats_[*line.pe];
  if (frame.kind == Kind::leave) {
    seat.left = true;
    holder_waits_ |= line.pe == holder_;
  } else if (frame.kind == Kind::gather && !seat.part) {
    seat.part = frame.body;
    if (++parts_ == size()) finish_allgather();
  } else if (frame.kind == Kind::stalled) {
    if (!roll_call_) start_roll_call({std::string(frame.text()), frame.value != 0});
  } else if (frame.kind == Kind::waits) {
    if (roll_call_) roll_call_->answer(*line.pe, frame.text());
  } else {
    conclude({1, fmt::format("PE {} broke the start-up protocol", *line.pe), {}});
  }
}

void Rendezvous::on_hang_up(Line& line) {
  std::erase(lines_, &line);
  if (!line.pe) return;
  Seat& seat = seats_[*line.pe];
  seat.line = nullptr;
  if (!launched_) seat.exited = true;
  check_departure(*line.pe);
}

void Rendezvous::check_departure(int pe) {
  if (seats_[pe].left && !seats_[pe].part) return;
  conclude({1, fmt::format("PE {} was killed, was cut off, or exited without calling shmem_finalize", pe), pe});
}

void Rendezvous::finish_allgather() {
  std::vector<std::byte> all;
  std::size_t each = 0;
  for (int pe = 0; pe < size(); ++pe) {
    const auto part = std::exchange(seats_[pe].part, std::nullopt).value_or(std::vector<std::byte>());
    seats_[pe].left = false;
    if (pe == 0) each = part.size();
    if (part.size() != each) {
      return conclude({1,
                       fmt::format("PE 0 and PE {} are in different collective calls: they shared {} and {} bytes", pe,
                                   each, part.size()),
                       {}});
    }
    all.insert(all.end(), part.begin(), part.end());
  }
  parts_ = 0;
  const auto answer = encode(Kind::gathered, holder_ == 0 ? 1 : 0, all);
  for (Line* line : lines_) Switchboard::send(*line, answer);
}

void Rendezvous::start_roll_call(Stall stall) {
  using Standing = RollCall::Standing;
  std::vector<Standing> pes;
  pes.reserve(seats_.size());
  for (const Seat& seat : seats_) {
    if (seat.left && !seat.part) {
      pes.push_back(Standing::left);
    } else if (seat.line == nullptr) {
      pes.push_back(Standing::not_joined);
    } else {
      pes.push_back(Standing::asked);
      Switchboard::send(*seat.line, encode(Kind::roll_call));
    }
  }
  roll_call_.emplace(std::move(stall), std::move(pes));
}

void Rendezvous::finish_roll_call() {
  if (!roll_call_ || !roll_call_->is_over()) return;
  if (roll_call_->ends_job()) {
    conclude({1, roll_call_->report(), {}});
  } else if (!verdict_ && !end_status_) {
    log_line(roll_call_->report());
  }
  roll_call_.reset();
}

// Releases the holder once all have left, and finds the waits that can never end.
void Rendezvous::check_waits() {
  const auto first = [&](auto test) { return static_cast<int>(std::ranges::find_if(seats_, test) - seats_.begin()); };

  if (holder_ && holder_waits_) {
    const int stuck = first([](const Seat& seat) { return seat.part && !seat.left; });
    if (stuck != size()) {
      conclude({1, fmt::format("PE {} has called shmem_finalize while PE {} waits for it", *holder_, stuck), {}});
    } else if (std::ranges::all_of(seats_, &Seat::left)) {
      holder_waits_ = false;
      if (Line* line = seats_[*holder_].line) Switchboard::send(*line, encode(Kind::released));
    }
  }

  const int gone = first([](const Seat& seat) { return seat.exited; });
  const int waiting = first([](const Seat& seat) { return seat.part.has_value(); });
  if (gone != size() && waiting != size()) {
    conclude({1, fmt::format("PE {} has exited while PE {} waits for it", gone, waiting), {}});
  }
}

void Rendezvous::conclude(Verdict verdict) {
  if (!verdict_) verdict_ = std::move(verdict);
}

}  // namespace weft
