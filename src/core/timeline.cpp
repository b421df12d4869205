// The file is in Chrome's trace event format. Its only strings are the library's own, so none needs escaping.
#include "weft/core/timeline.h"

#include <unistd.h>

#include <chrono>
#include <cstring>

#include "weft/base/log.h"
#include "weft/core/host_port.h"
#include "weft/device/transfer.h"

namespace weft::core {
namespace {

constexpr int kDefaultEvents = 200000;

// Gives PE 0 each PE's bytes in turn. They go through the heap, as the bootstrap would give them to every PE.
template <class Take>
void gather(Job& job, std::span<const std::byte> mine, Take take) {
  const std::vector<std::size_t> sizes = job.peers().bootstrap().allgather(mine.size());
  void* const shelf = job.host_heap().allocate(std::ranges::max(sizes), 1, Heap::Owner::library);
  std::memcpy(shelf, mine.data(), mine.size());
  job.barrier();
  for (int pe = 0; job.my_pe() == 0 && pe < job.n_pes(); ++pe) {
    std::string theirs(sizes[pe], '\0');
    device::transfer<device::Direction::get>(HostPort(), device::Thread(), theirs.data(), shelf, theirs.size(), pe,
                                             true);
    take(theirs);
  }
  job.barrier();
  job.host_heap().release(shelf);
}

TraceTotals unpack_totals(const std::string& bytes, int n_pes) {
  std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  const auto row = [&](std::ptrdiff_t i) {
    const auto first = words.begin() + 4 + i * n_pes;
    return std::vector(first, first + n_pes);
  };
  return {words[0], words[1], words[2], words[3], row(0), row(1), row(2)};
}

int this_thread() {
  static thread_local const int id = gettid();
  return id;
}

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

std::int64_t Timeline::now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Timeline::Timeline(Job& job, std::string path)
    : path_(std::move(path)),
      room_(settings().trace_events.value_or(kDefaultEvents)),
      events_(new Event[room_]),
      put_(job.n_pes()),
      got_(job.n_pes()),
      shared_(job.n_pes()) {
  job.peers().agree([&] {
    if (job.my_pe() != 0) return;
    file_.open(path_);
    if (!file_) throw_system_error("write WEFT_TRACE=" + printable(path_));
  });
  // The PEs of a host share a clock. Those of different hosts are lined up by a barrier, once it has connected them.
  job.barrier();
  job.barrier();
  origin_ = job.peers().bootstrap().allgather(now())[job.peers().neighbours().pes().front()];
}

void Timeline::add(const Event& event) {
  if (const std::uint64_t index = count_++; index < room_) events_[index] = event;
}

void Timeline::add_call(const trace::Call& call, std::int64_t end) {
  // A second shmem_init begins before its timeline does.
  if (call.start < origin_) return;
  const device::Traffic& traffic = call.traffic;
  add({call.name, call.start, end, traffic.bytes, traffic.pe, call.team, this_thread(), call.moves});
  // An empty transfer may name any PE.
  if (call.moves && traffic.pe >= 0 && traffic.pe < std::ssize(put_)) {
    (traffic.way == device::Direction::put ? put_ : got_)[traffic.pe] += traffic.bytes;
  }
}

void Timeline::add_wait(std::int64_t start, std::int64_t end) {
  if (start < origin_) return;
  add({"wait", start, end, 0, kNoPe, 0, this_thread(), false});
  waiting_ += end - start;
}

// A PE's number serves as its process's. 0 is the kernel's to Perfetto, so they count from 1.
std::string Timeline::to_json(int pe) const {
  std::string text = fmt::format(R"({0}{{"ph":"M","pid":{1},"name":"process_name","args":{{"name":"PE {2}"}}}},)"
                                 R"({{"ph":"M","pid":{1},"name":"process_sort_index","args":{{"sort_index":{2}}}}})",
                                 pe == 0 ? "" : ",\n", pe + 1, pe);
  const auto open = [&](const char* phase, const Event& event, std::int64_t time) {
    text += fmt::format(",\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{},\"ts\":{}", phase, pe + 1, event.thread,
                        microseconds(time - origin_));
  };
  for (const Event& event : std::span(events_.get(), kept())) {
    open("X", event, event.start);
    text += fmt::format(R"(,"dur":{},"name":"{}")", microseconds(event.end - event.start), event.name);
    if (event.moves) {
      const bool has_peer = event.peer != kNoPe;
      text += fmt::format(R"(,"args":{{"{}":{},"bytes":{}}})", has_peer ? "peer" : "team",
                          has_peer ? event.peer : event.team, event.bytes);
    }
    text += '}';
  }
  if (count_ > room_) {
    open("i", events_[room_ - 1], events_[room_ - 1].end);
    text += fmt::format(R"(,"s":"p","name":"{} later events dropped"}})", count_ - room_);
  }
  return text;
}

std::vector<std::uint64_t> Timeline::packed_totals() const {
  std::vector<std::uint64_t> words{static_cast<std::uint64_t>(now() - origin_), waiting_, kept(), count_ - kept()};
  for (const Counts* row : {&put_, &got_, &shared_}) words.insert(words.end(), row->begin(), row->end());
  return words;
}

void Timeline::write(Job& job) {
  const std::vector<std::uint64_t> words = packed_totals();
  const std::string json = to_json(job.my_pe());
  std::vector<TraceTotals> totals;
  gather(job, std::as_bytes(std::span(words)),
         [&](const std::string& theirs) { totals.push_back(unpack_totals(theirs, job.n_pes())); });
  file_ << "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
  gather(job, std::as_bytes(std::span(json)), [&](const std::string& theirs) { file_ << theirs; });
  if (job.my_pe() != 0) return;

  file_ << "\n]}\n";
  file_.close();
  // The job's work is done, so a full disk does not fail it.
  const std::string outcome =
      file_ ? fmt::format("the timeline is in {}, for https://ui.perfetto.dev", printable(path_))
            : fmt::format("cannot write WEFT_TRACE={}: {}", printable(path_), std::strerror(errno));
  log_line(outcome + summarise_trace(totals));
}

}  // namespace weft::core
