// Schedules that the program loads and runs by hand.
#include "shmem/schedule.h"
#include "weft/api/entry.h"
#include "weft/base/log.h"
#include "weft/collectives/run.h"

namespace weft::api {
namespace {

using collectives::Operator;
using collectives::Request;

struct ScheduleCall {
  shmemx_schedule_t schedule;
  shmem_team_t team;
  void* dest;
  const void* source;
  std::size_t nelems;
  int type;
  int op;
};

template <class T>
void set_number(Request& request) {
  const bool compares = request.op == Operator::maximum || request.op == Operator::minimum;
  using collectives::NumberOf;
  request.number = compares ? NumberOf<T, Operator::maximum>::value : NumberOf<T, Operator::sum>::value;
  request.width = NumberOf<T, Operator::sum>::width;
}

// In the order of shmemx_type_t.
constexpr std::array kNumberSetters{set_number<std::int8_t>,     set_number<std::int16_t>,  set_number<std::int32_t>,
                                    set_number<std::int64_t>,    set_number<std::uint8_t>,  set_number<std::uint16_t>,
                                    set_number<std::uint32_t>,   set_number<std::uint64_t>, set_number<::__half>,
                                    set_number<::__nv_bfloat16>, set_number<float>,         set_number<double>};
static_assert(static_cast<int>(Operator::product) == SHMEMX_OP_PROD);

Request request_for(const ScheduleCall& call) {
  if (call.type < 0 || call.type > SHMEMX_TYPE_DOUBLE) throw Error("{} is no SHMEMX_TYPE_ constant", call.type);
  if (call.op < 0 || call.op > SHMEMX_OP_PROD) throw Error("{} is no SHMEMX_OP_ constant", call.op);
  if (call.type >= SHMEMX_TYPE_HALF && call.op <= SHMEMX_OP_XOR) throw Error("bitwise operations need an integer type");
  Request request{collectives::Pattern::reduce, call.team, static_cast<char*>(call.dest),
                  static_cast<const char*>(call.source)};
  request.op = static_cast<Operator>(call.op);
  kNumberSetters.at(call.type)(request);
  request.bytes = bytes_in(call.nelems, request.width);
  return request;
}

// The checks of a reduction, which follow, cover only one segment of each buffer.
void check_shape(const core::Schedules::Loaded& loaded, const Request& request) {
  const core::HostPort port;
  const ScheduleView& view = loaded.on_host;
  if (const int size = port.team(request.team).all.members.size; size != view.size) {
    throw Error("{} is for {} PEs, and the team has {}", loaded.compiled.file, view.size, size);
  }
  if (request.bytes == 0) return;
  const std::size_t written = bytes_in(request.bytes, view.output_segments);
  const std::size_t read = bytes_in(request.bytes, view.input_segments);
  port.locate(request.dest, written, port.my_pe());
  port.locate(request.source, read, port.my_pe());
  if (view.collective != Collective::allgather && request.dest != request.source) {
    collectives::require_apart(port, request, written, read);
  }
}

int load_schedule(const char* path, shmemx_schedule_t* schedule) {
  if (path == nullptr || schedule == nullptr) throw Error("an argument is NULL");
  core::Job& job = core::Job::current();
  try {
    *schedule = job.schedules().load(path);
    return 0;
  } catch (const Error& error) {
    log_line(fmt::format("PE {}: shmemx_schedule_load: {}", job.my_pe(), error.what()));
    *schedule = SHMEMX_SCHEDULE_INVALID;
    return 1;
  }
}

int run_schedule(const ScheduleCall& call, std::optional<CUstream_st*> stream = std::nullopt) {
  core::Job& job = core::Job::current();
  const core::Schedules::Loaded& loaded = job.schedules().find(call.schedule);
  Request request = request_for(call);
  check_shape(loaded, request);
  if (request.bytes == 0) return 0;
  request.schedule = core::is_for_gpu(request) ? loaded.on_gpu : &loaded.on_host;
  if (stream) {
    core::run_on_stream(request, *stream);
  } else {
    core::run_on_host(request);
  }
  return 0;
}

}  // namespace
}  // namespace weft::api

WEFT_SCHEDULE_CALLS(WEFT_EXPORT_EXTENSION, shmemx)
