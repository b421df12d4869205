// How a row of the call table becomes a function that kernels can call.
//
// Each is a template with a default argument, so that only the calls a file makes are compiled.
#pragma once

#include "weft/collectives/calls.h"
#include "weft/collectives/run.h"
#include "weft/device/kernel_groups.h"
#include "weft/device/kernel_port.h"

namespace weft::device {

template <class Group>
using KernelCalls = collectives::Calls<KernelPort, Group, collectives::InKernel>;

// By the prefix of the call's name.
template <class Group>
using shmem_calls = KernelCalls<Group>;
template <class Group>
using shmemx_calls = KernelCalls<Group>;

}  // namespace weft::device

#define WEFT_IN_KERNEL(name, body) return Calls(::weft::device::KernelPort(#name)).body

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define WEFT_EITHER_SIDE(kernel, host) kernel
#elif defined(__CUDACC__) || defined(__HIPCC__)
#define WEFT_EITHER_SIDE(kernel, host) host
#else
#define WEFT_EITHER_SIDE(kernel, host) \
  if (::simt::in_kernel()) kernel;     \
  host
#endif

#define WEFT_DEFINE_AS(P, name, R, symbol, params, args, body)                          \
  template <class Calls = ::weft::device::P##_calls<::weft::device::Thread>>            \
  __host__ __device__ __forceinline__ R name params {                                   \
    WEFT_EITHER_SIDE(WEFT_IN_KERNEL(name, body), return ::weft::exported::symbol args); \
  }

#define WEFT_DEFINE_FOR_BOTH_SIDES(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_AS(P, P##C##N##op, R, shmem##C##N##op, params, args, body)

#define WEFT_DEFINE_EXTENSION(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_AS(P, P##C##N##op, R, shmemx##C##N##op, params, args, body)

#define WEFT_DEFINE_OVERLOAD(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_AS(P, P##op, R, shmem##C##N##op, params, args, body)

#define WEFT_DEFINE_FOR_GROUP(P, name, Group, R, params, body)              \
  template <class Calls = ::weft::device::P##_calls<::weft::device::Group>> \
  __device__ __forceinline__ R name params {                                \
    WEFT_IN_KERNEL(name, body);                                             \
  }

#define WEFT_DEFINE_FOR_WARP_AND_BLOCK(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_FOR_GROUP(P, P##C##N##op##_warp, Warp, R, params, body)      \
  WEFT_DEFINE_FOR_GROUP(P, P##C##N##op##_block, Block, R, params, body)

#define WEFT_DEFINE_FOR_GROUPS(P, R, C, N, op, params, args, body)   \
  WEFT_DEFINE_FOR_WARP_AND_BLOCK(P, R, C, N, op, params, args, body) \
  WEFT_DEFINE_FOR_GROUP(P, P##C##N##op##_grid, Grid, R, params, body)
