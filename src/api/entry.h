// How a row of the call table becomes an exported function. Here, and only here, an exception ends the job.
#pragma once

#include <exception>

#include "shmem/call_table.h"
#include "shmem/types.h"
#include "weft/base/this_call.h"
#include "weft/collectives/calls.h"
#include "weft/core/host_port.h"

namespace weft::api {

// Ends the job with one message that names the PE, the call and the cause.
[[noreturn, gnu::cold]] void fail(const char* call, const std::exception& error) noexcept;

inline collectives::Calls<core::HostPort, device::Thread> on_host() {
  return collectives::Calls<core::HostPort, device::Thread>(core::HostPort());
}

}  // namespace weft::api

#define WEFT_EXPORT_AS(symbol, name, R, params, expression) \
  extern "C" WEFT_EXPORT R symbol params {                  \
    ::weft::this_call = #name;                              \
    try {                                                   \
      return expression;                                    \
    } catch (const std::exception& error) {                 \
      ::weft::api::fail(#name, error);                      \
    }                                                       \
  }

// The function has the profiling name. The standard name is a weak alias, which a tool may replace.
#define WEFT_EXPORT_PROFILED(name, R, params, expression) \
  WEFT_EXPORT_AS(p##name, name, R, params, expression)    \
  extern "C" WEFT_EXPORT R name params __attribute__((weak, alias("p" #name)));

#define WEFT_EXPORT_SHARED(P, R, C, N, op, params, args, body) \
  WEFT_EXPORT_PROFILED(P##C##N##op, R, params, ::weft::api::on_host().body)
#define WEFT_EXPORT_HOST(P, R, C, N, op, params, args, body) \
  WEFT_EXPORT_PROFILED(P##C##N##op, R, params, ::weft::api::body)
#define WEFT_EXPORT_EXTENSION(P, R, C, N, op, params, args, body) \
  WEFT_EXPORT_AS(P##C##N##op, P##C##N##op, R, params, ::weft::api::body)
