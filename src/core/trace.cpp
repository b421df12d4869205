#include "weft/core/trace.h"

#include <cstdlib>
#include <memory>
#include <string_view>

#include "weft/base/settings.h"
#include "weft/core/host_port.h"
#include "weft/core/timeline.h"

// It is all in headers, and loads nothing before its first call.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace weft::core::trace {
namespace {

// Owned from start to finish. No destructor may run at exit, when threads can still be making calls.
Timeline* timeline = nullptr;

// Profilers attach by naming their library here.
bool has_profiler() {
  static const bool attached = std::getenv("NVTX_INJECTION64_PATH") != nullptr;
  return attached;
}

#if defined(NVTX_VERSION)
nvtxDomainHandle_t domain() {
  static auto* const only = nvtxDomainCreateA("Weft");
  return only;
}
void push_range(const char* name) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &range);
}
void pop_range() { nvtxDomainRangePop(domain()); }
#else
void push_range(const char* /*name*/) {}
void pop_range() {}
#endif

// Programs ask these in every expression, and they would fill the buffer.
bool is_query(std::string_view name) { return name.ends_with("_my_pe") || name.ends_with("_n_pes"); }

void record_wait() {
  if (call.wait_start != 0 && timeline != nullptr) timeline->add_wait(call.wait_start, call.wait_end);
  call.wait_start = 0;
}

}  // namespace

bool is_wanted() { return has_profiler() || settings().trace; }

void start(Job& job) {
  if (settings().trace) timeline = new Timeline(job, *settings().trace);
  on = is_wanted();
}

void finish(Job& job) {
  if (timeline == nullptr) return;
  // The call that ends the job, as far as it has come.
  if (!is_between_calls()) timeline->add_call(call, Timeline::now());
  record_wait();
  std::unique_ptr<Timeline>(std::exchange(timeline, nullptr))->write(job);
}

Span::Span(const char* name) noexcept {
  if (has_profiler() && !is_query(name)) push_range(name);
  call = {};
  call.name = name;
  call.start = Timeline::now();
}

Span::~Span() {
  if (!is_query(call.name)) {
    if (timeline != nullptr) timeline->add_call(call, Timeline::now());
    record_wait();
    if (has_profiler()) pop_range();
  }
  call.name = nullptr;
}

// Calls such as shmem_malloc make collectives of their own, which are not the program's traffic.
void note_collective(const collectives::Request& request) {
  using collectives::Pattern;
  if (timeline == nullptr || call.name == nullptr || request.bytes == 0) return;
  if (request.pattern == Pattern::alltoallv || std::string_view(call.name).find("_team_") != std::string_view::npos)
    return;
  note({device::Direction::put, Timeline::kNoPe, request.bytes});
  call.team = request.team;
  const Members& members = HostPort().team(request.team).all.members;
  if (request.schedule != nullptr || (request.pattern == Pattern::broadcast && request.root != members.rank)) return;
  for (int rank = 0; rank < members.size; ++rank) {
    if (rank != members.rank) timeline->add_share(members.pe(rank), request.bytes);
  }
}

void Waiting::begin(unsigned turns) {
  if (turns == 0) record_wait();
  if (call.name != nullptr && call.wait_start == 0) call.wait_start = call.wait_end = Timeline::now();
}

void Waiting::end() { call.wait_end = Timeline::now(); }

}  // namespace weft::core::trace
